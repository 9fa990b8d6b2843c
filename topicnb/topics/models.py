"""Every topic model by name."""

from topicnb.topics.atm import ATM
from topicnb.topics.base import TopicModel
from topicnb.topics.bat import BAT
from topicnb.topics.bat_plus import BATPlus
from topicnb.topics.gaussian_bat import GaussianBAT
from topicnb.topics.lda import LDA
from topicnb.topics.nmf import NMF
from topicnb.topics.vae import GSM, NVDM, NVLDA, ProdLDA

MODELS: dict[str, type[TopicModel]] = {
    model.__name__: model
    for model in (
        NVDM, GSM, NVLDA, ProdLDA, LDA, NMF, ATM, BAT, GaussianBAT, BATPlus,
    )
}  # fmt: skip
