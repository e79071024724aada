"""When a runner's commands and tools were at work, which tells their changes to files from a person's."""

import time
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLOCK_TICK = 0.01  # seconds by which a file's time may lag


class Activity:
    def __init__(self) -> None:
        self.on_start: Callable[[], None] = lambda: None  # called before work begins, if none is under way
        self._periods: list[tuple[float, float]] = []
        self._at_work = 0
        self._began = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        if not self._at_work:
            self.on_start()
            self._began = time.time() - _CLOCK_TICK
        self._at_work += 1
        try:
            yield
        finally:
            self._at_work -= 1
            if not self._at_work:
                self._periods.append((self._began, time.time()))

    def covers(self, moment: float) -> bool:
        if self._at_work and moment >= self._began:
            return True
        index = bisect(self._periods, moment, key=lambda period: period[0])
        return bool(index) and moment <= self._periods[index - 1][1]
