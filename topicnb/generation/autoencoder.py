"""What the estimators of the sentence VAEs share."""

from dataclasses import dataclass

from torch import Tensor

from topicnb.checks import check_count
from topicnb.generation.base import LanguageModel
from topicnb.generation.sequence import (
    Cell,
    Parts,
    SequenceDecoder,
    SequenceEncoder,
)


@dataclass(eq=False, repr=False, kw_only=True)
class Autoencoder(LanguageModel):
    """A language model that reads each text in order, and gives it a code.

    Args:
        code_size: Z, the size of the sequence code z_s.
        encoder_size: Hidden units in each direction of its encoder.
    """

    code_size: int = 20  # TATGM, Sec. 4.1
    encoder_size: int = 100

    def _parts(self, cell: Cell, W_v: Tensor, K: int = 0) -> Parts:
        """The decoder also takes K numbers that come from elsewhere."""
        (V, E), Z = W_v.shape, self.code_size
        return Parts(
            W_v,
            SequenceEncoder(cell, E, self.encoder_size, Z),
            SequenceDecoder(cell, V, E, self.hidden_size, K + Z, self.dropout),
            self.free_nats,
        )

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("code_size", self.code_size)
        check_count("encoder_size", self.encoder_size)
