"""Every language model by name, in the order of the TATGM paper's Table 2."""

from topicnb.generation.base import LanguageModel
from topicnb.generation.baselines.dcnn_vae import DCNNVAE
from topicnb.generation.baselines.dvae import DVAE
from topicnb.generation.baselines.lstm_lda import LSTMLDA
from topicnb.generation.baselines.lstm_lm import LSTMLM
from topicnb.generation.baselines.lstm_vae import LSTMVAE
from topicnb.generation.baselines.tdlm import TDLM
from topicnb.generation.baselines.tgvae import TGVAE
from topicnb.generation.baselines.topic_rnn import TopicRNN
from topicnb.generation.baselines.vae_hf import VAEHF
from topicnb.generation.tatgm import TATGM

LANGUAGE_MODELS: dict[str, type[LanguageModel]] = {
    model.__name__: model
    for model in (
        LSTMLM, LSTMLDA, TopicRNN, TDLM,
        LSTMVAE, VAEHF, TGVAE, DCNNVAE, DVAE, TATGM,
    )
}  # fmt: skip
