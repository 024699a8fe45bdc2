// SPDX-License-Identifier: GPL-2.0
// Spends most of its time on one line, until a file named "stop" is there.
import java.io.File;

public class Hot {
	static volatile long sink;

	static long work(long total) {
		total += 1;
		for (long i = 0; i < 200000; i++) total = (total * 31 + i * 7 + (i >> 3)) % 1000003; // HOT
		total -= 1;
		return total;
	}

	public static void main(String[] arguments) throws Exception {
		new File("ready").createNewFile();
		while (!new File("stop").exists())
			sink = work(1);
	}
}
