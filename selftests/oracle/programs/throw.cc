// SPDX-License-Identifier: GPL-2.0
/*
 * usage: throw ROUNDS [EARLIER_ROUNDS]
 * Throws through destructors, and rethrows. It stops itself before ROUNDS.
 */
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

static __attribute__((noinline)) size_t descend(int depth)
{
	std::vector<std::string> names(2, "a name too long to be kept inline");

	if (!depth)
		throw std::runtime_error(names[0]);
	return descend(depth - 1) + names.size();
}

static __attribute__((noinline)) void rethrow(int depth)
{
	try {
		descend(depth);
	} catch (...) {
		throw;
	}
}

static bool all_caught(int rounds)
{
	int caught = 0;

	for (int i = 0; i < rounds; i++) {
		try {
			rethrow(i % 4);
		} catch (const std::exception &) {
			caught++;
		}
	}
	return caught == rounds;
}

int main(int argc, char **argv)
{
	/* A static program's first throw sorts all its FDEs, in millions of instructions. */
	if (argc > 2 && !all_caught(atoi(argv[2])))
		return 1;
	raise(SIGSTOP);
	return !all_caught(argc > 1 ? atoi(argv[1]) : 1);
}
