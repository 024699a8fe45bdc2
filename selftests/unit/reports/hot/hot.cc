// SPDX-License-Identifier: GPL-2.0
/* Spends most of its time on one line, in code that is inlined from the standard library. */
#include <numeric>
#include <vector>

namespace shop {
struct Cart {
	std::vector<double> prices = std::vector<double>(100000, 1.5);
	double work(double start) const;
};

__attribute__((noinline)) double Cart::work(double start) const
{
	start += 1;
	return std::accumulate(prices.begin(), prices.end(), start);	// HOT
}
}

int main()
{
	shop::Cart cart;
	double sum = 0;

	for (int round = 0; round < 4000; round++)
		sum = cart.work(sum);
	return sum < 0;
}
