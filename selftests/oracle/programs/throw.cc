// SPDX-License-Identifier: GPL-2.0
/* Throws through destructors, and rethrows. It stops itself, then does as many rounds as asked. */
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

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 1, caught = 0;

	raise(SIGSTOP);
	for (int i = 0; i < rounds; i++) {
		try {
			rethrow(i % 4);
		} catch (const std::exception &) {
			caught++;
		}
	}
	return caught != rounds;
}
