"""The sentence VAE: TATGM's sequence component (Tang et al. 2019, Sec. 3.2).

B sentences, T places, V tokens, E the size of a word's vector, H hidden
units, Z the size of a code.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pack_padded_sequence

from topicnb.generation.batches import Batch
from topicnb.generation.network import Code, Gaussian, TextNetwork

Cell = type[nn.GRU] | type[nn.LSTM]
State = Tensor | tuple[Tensor, Tensor]  # a GRU's, or an LSTM's


class SequenceEncoder(nn.Module):
    """q(z_s | x): read the sentence in both directions."""

    def __init__(self, cell: Cell, E: int, H: int, Z: int) -> None:
        super().__init__()
        self.rnn = cell(E, H, batch_first=True, bidirectional=True)
        self.gaussian = Gaussian(2 * H, Z)

    def forward(self, e: Tensor, lengths: Tensor) -> Tensor:
        """h, (B, 2H), from which `gaussian` draws the code."""
        unpadded = pack_padded_sequence(e, lengths, True, enforce_sorted=False)
        _, last = self.rnn(unpadded)
        forwards, backwards = last[0] if isinstance(last, tuple) else last
        return torch.cat([forwards, backwards], dim=1)


class SequenceDecoder(nn.Module):
    """Eq. 5: from a code and the words so far to the next word."""

    def __init__(
        self, cell: Cell, V: int, E: int, H: int, Z: int, dropout: float
    ) -> None:
        super().__init__()
        self.initial = nn.Linear(Z, H)
        self.rnn = cell(E + Z, H, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(H + Z, E)
        self.bias = nn.Parameter(torch.zeros(V))

    def start(self, z: Tensor) -> State:
        h = self.initial(z).tanh()[None]  # (1, B, H)
        return (h, 0 * h) if isinstance(self.rnn, nn.LSTM) else h

    def forward(
        self, e: Tensor, z: Tensor, state: State
    ) -> tuple[Tensor, State]:
        """Read (B, T, E) vectors; point to where each next one should be."""
        z = z[:, None].expand(-1, e.shape[1], -1)  # seen again at every step
        h, state = self.rnn(torch.cat([self.dropout(e), z], dim=2), state)
        return self.output(torch.cat([self.dropout(h), z], dim=2)), state

    def logits(self, pointer: Tensor, W_v: Tensor) -> Tensor:
        """Score each word by its own vector: (..., E) -> (..., V)."""
        return linear(pointer, W_v, self.bias)


class Parts(NamedTuple):
    """What every sentence VAE is made from."""

    W_v: Tensor  # (V, E), the word vectors to start from
    encoder: SequenceEncoder
    decoder: SequenceDecoder
    free_nats: float


class SentenceVAE(TextNetwork):
    """Bowman et al. 2016: one Gaussian code for a whole sentence."""

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.W_v, parts.free_nats)
        self.encoder, self.decoder = parts.encoder, parts.decoder
        self.sizes = {"sequence": self.encoder.gaussian.mu.out_features}

    def read(self, batch: Batch) -> Tensor:
        """The encoder's summary of each sentence, h."""
        return self.encoder(self.embedding(batch.x), batch.lengths)

    def infer(self, batch: Batch, noise: dict[str, Tensor]) -> dict[str, Code]:
        z_s = self.encoder.gaussian(self.read(batch), noise["sequence"])
        return {"sequence": z_s}

    def logits(self, batch: Batch, z: Tensor) -> Tensor:
        D = self.decoder
        pointer, _ = D(self.embedding(batch.previous), z, D.start(z))
        return D.logits(pointer[batch.mask], self.embedding.weight)
