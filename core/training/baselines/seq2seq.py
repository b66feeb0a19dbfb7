"""Trains the network of `seq2seq` and `tigs` by likelihood."""

from collections.abc import Sequence

from core.infillers.baselines.scratch import TrainingBatch
from core.infillers.baselines.seq2seq import Seq2Seq, with_base_weights
from core.infillers.registry import Source
from core.text.template import Example
from core.training.baselines.scratch import FromScratch
from core.training.loop import Loss, Trainable


class TrainableSeq2Seq(FromScratch[Seq2Seq]):
    batch, batches = 32, 1
    kind = "An LSTM encoder and decoder"

    def forward(self, examples: Sequence[Example]) -> Loss:
        batch = TrainingBatch(self.network, examples)
        states, _ = self.network.read(self.network.encode(batch.scripts), batch.rows, batch.seen)
        return Loss(batch.nats(states), batch.tokens)


def trainable(source: Source, texts: Sequence[str]) -> Trainable:
    return TrainableSeq2Seq(Seq2Seq, with_base_weights(source), texts)
