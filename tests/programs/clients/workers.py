"""Four processes of `multiprocessing`, started in the way that the argument names, inside a task."""

import multiprocessing
import sys

import ittapi


def work():
    for _ in range(10):
        with ittapi.task("job"):
            pass


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    with ittapi.task("main"):
        workers = [context.Process(target=work) for _ in range(4)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    print([worker.exitcode for worker in workers])
