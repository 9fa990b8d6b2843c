"""Neural topic models, implemented to be read."""

from topicnb.data.corpus import Corpus
from topicnb.data.named import load_corpus
from topicnb.data.planted import planted_topics
from topicnb.display.explorer import Explorer
from topicnb.display.source import show
from topicnb.display.style import use_style
from topicnb.display.topics import topic_bars, topic_table
from topicnb.evaluation.clustering import clustering_accuracy, nmi, purity
from topicnb.evaluation.coherence import coherence, diversity
from topicnb.evaluation.reference import Reference
from topicnb.experiments.pretrained import pretrained
from topicnb.experiments.store import results
from topicnb.text.tokens import stop_words, tokenize
from topicnb.text.vector_files import load_vectors
from topicnb.text.vocabulary import Vocabulary
from topicnb.topics.bat import BAT
from topicnb.topics.bat_plus import BATPlus
from topicnb.topics.gaussian_bat import GaussianBAT
from topicnb.topics.lda import LDA
from topicnb.topics.models import load
from topicnb.topics.nmf import NMF

__all__ = [
    "BAT",
    "BATPlus",
    "Corpus",
    "Explorer",
    "GaussianBAT",
    "LDA",
    "NMF",
    "Reference",
    "Vocabulary",
    "clustering_accuracy",
    "coherence",
    "diversity",
    "load",
    "load_corpus",
    "load_vectors",
    "nmi",
    "planted_topics",
    "pretrained",
    "purity",
    "results",
    "show",
    "stop_words",
    "tokenize",
    "topic_bars",
    "topic_table",
    "use_style",
]
