"""Turns stages that are joined by shuffles into an RDD, and fetches the last one's blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pyspark import RDD, Broadcast, SparkContext

from skepdb.cluster.tasks import Block, Work, run_task

_MOST_BYTES_IN_TASK = 256 << 10
_MOST_BYTES_COLLECTED = 128 << 20
_PIECES_PER_TASK = 16


@dataclass
class Stage:
    work: Work
    inputs: list[int]  # the positions of the stages that shuffle to it


class Job:
    """Each stage comes after its inputs."""

    def __init__(self, context: SparkContext, stages: list[Stage]) -> None:
        self._context = context
        self._stages = stages
        self._broadcasts: list[Broadcast[Work]] = []

    def blocks(self) -> Iterator[bytes]:
        try:
            yield from self._fetch(self._output_of([self._stages[-1]]))
        finally:
            for broadcast in self._broadcasts:
                broadcast.destroy()

    def _fetch(self, output: "RDD[Block]") -> Iterable[bytes]:
        """The driver holds a small result whole, and of a large one only a piece at a time."""
        tasks = output.getNumPartitions()

        def while_small(blocks: Iterable[Block]) -> Iterator[bytes]:
            room = _MOST_BYTES_COLLECTED // tasks
            for _, block in blocks:
                room -= len(block)
                yield block if room >= 0 else b""
                if room < 0:
                    return

        def in_pieces(task: int, blocks: Iterable[Block]) -> Iterator[Block]:
            for number, (_, block) in enumerate(blocks):
                yield task * _PIECES_PER_TASK + number % _PIECES_PER_TASK, block

        collected: list[bytes] = output.mapPartitions(while_small).collect()
        if all(collected):
            return collected
        pieces = _shuffled(output.mapPartitionsWithIndex(in_pieces), tasks * _PIECES_PER_TASK)
        return (block for _, block in pieces.toLocalIterator(prefetchPartitions=True))

    def _output_of(self, stages: list[Stage]) -> "RDD[Block]":
        """The stages become one of Spark's, since a union of their outputs would pass each block
        through a second Python process."""
        tasks: list[tuple[Work | Broadcast[Work], int]] = []
        for stage in stages:
            work = self._shipped(stage.work)
            tasks += [(work, number) for number in range(len(stage.work.shares))]

        def run(index: int, shuffled: Iterable[Block]) -> Iterator[Block]:
            return run_task(*tasks[index], shuffled)

        inputs = self._context.union([self._input_of(stage) for stage in stages])
        return inputs.mapPartitionsWithIndex(run)

    def _input_of(self, stage: Stage) -> "RDD[Block]":
        earlier = [self._stages[position] for position in stage.inputs]
        # Shuffling nothing runs no task, and gives partitions that a union takes as they are.
        blocks = self._output_of(earlier) if earlier else self._context.emptyRDD()
        return _shuffled(blocks, len(stage.work.shares))

    def _shipped(self, work: Work) -> "Work | Broadcast[Work]":
        if sum(map(len, [work.order, *work.shares, *work.broadcast])) <= _MOST_BYTES_IN_TASK:
            return work
        self._broadcasts.append(self._context.broadcast(work))
        return self._broadcasts[-1]


def _shuffled(blocks: "RDD[Block]", partitions: int) -> "RDD[Block]":
    # Each has a function of its own, or else a union would merge their equally numbered partitions.
    return blocks.partitionBy(partitions, lambda partition: partition)
