"""Overlap reading with computing."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def read_ahead[T, R](
    function: Callable[[T], R], items: Iterable[T], is_large: Callable[[R], bool] = lambda _: False
) -> Iterator[R]:
    """Yield `function(item)` for each item in order, while a thread works on the next one.

    Args:
        is_large: says whether a result should be used up before the next one takes memory too.
    """
    with ThreadPoolExecutor(max_workers=1) as pool:
        pending: list[Future[R]] = []
        for item in items:
            if pending and is_large(pending[0].result()):
                yield pending.pop().result()
            pending.append(pool.submit(function, item))
            if len(pending) > 1:
                yield pending.pop(0).result()
        if pending:
            yield pending.pop().result()
