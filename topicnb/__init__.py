"""Neural topic models, implemented to be read."""
from topicnb.data.named import load_corpus
from topicnb.data.planted import planted_topics
from topicnb.topics.models import *
from topicnb.text.vocabulary import Vocabulary
from topicnb.evaluation.clustering import *
