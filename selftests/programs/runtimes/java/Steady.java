// SPDX-License-Identifier: GPL-2.0
// For each line of its input, does the same work under 32 frames, and says so.
public class Steady {
	static long sink;

	static long work() {
		long total = sink;

		for (int i = 0; i < 40000; i++)
			total = total * 31 + i;
		return total;
	}

	static long accept(int depth) { return depth == 0 ? work() : parse(depth - 1) + 1; }
	static long parse(int depth) { return depth == 0 ? work() : route(depth - 1) + 2; }
	static long route(int depth) { return depth == 0 ? work() : render(depth - 1) + 3; }
	static long render(int depth) { return depth == 0 ? work() : accept(depth - 1) + 4; }

	public static void main(String[] arguments) throws Exception {
		while (System.in.read() >= 0) {
			for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
				sink = accept(29);
			System.out.println();
		}
	}
}
