// SPDX-License-Identifier: GPL-2.0
/* Spins for ever in a fiber of Boost's. */
#include <boost/context/fiber.hpp>

extern "C" __attribute__((noinline)) void in_fiber()
{
	for (volatile bool spin = true; spin;)
		;
}

int main()
{
	boost::context::fiber fiber([](boost::context::fiber &&back) {
		in_fiber();
		return std::move(back);
	});

	std::move(fiber).resume();
}
