// SPDX-License-Identifier: GPL-2.0
// Stops at chosen points until it has been sampled, and prints its own stack trace at each.
// With -Xbatch, the counts of calls decide which compiler has made the frames.
package points;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

public class Points {
	static final String COUNTER = System.getenv().getOrDefault("SAMPLES_TAKEN", "/proc/stackprof/sessions");
	static final int SAMPLES = 12;
	static final int FOR_C1 = 400, FOR_C2 = 20000;

	static boolean holding;
	static Runnable beforeHolding;
	static volatile long sink;

	static class Shape {
		int area() { return hold(); }
	}

	static class Square extends Shape {
		@Override int area() { return hold() + 1; }
	}

	static class Loader implements Runnable {
		public void run() { shape = Maker.square(); }
	}

	static class Maker {
		static Shape square() { return (Shape)(Object)new Square(); }
	}

	static Shape shape = new Shape();

	static long taken() {
		try (FileInputStream counter = new FileInputStream(COUNTER)) {
			String text = new String(counter.readAllBytes());
			int from = text.indexOf("taken=") + 6;

			return Long.parseLong(text.substring(from).split("\\s")[0]);
		} catch (IOException error) {
			throw new UncheckedIOException(error);
		}
	}

	static int here() {
		StackTraceElement[] frames = new Throwable().getStackTrace();
		StringBuilder line = new StringBuilder();

		for (int i = frames.length - 1; i > 0; i--) {
			String owner = frames[i].getClassName();

			line.append(owner).append('.').append(frames[i].getMethodName());
			if (frames[i].getLineNumber() > 0)
				line.append(" (").append(owner.substring(0, owner.lastIndexOf('.') + 1).replace('.', '/'))
				    .append(frames[i].getFileName()).append(':').append(frames[i].getLineNumber()).append(')');
			line.append(i > 1 ? "_[java];" : "_[java]");
		}
		System.out.println(line);
		return 0;
	}

	static void spin(int unused) {
		for (int round = 0; round < SAMPLES; round++)
			for (long before = taken(); taken() == before;)
				for (int i = 0; i < 5000; i++)
					sink = i;
	}

	// This one is not to be inlined, so that its callers stay compiled when it first holds.
	static int hold() {
		if (!holding)
			return 0;
		if (beforeHolding != null)
			beforeHolding.run();
		spin(here());
		return 1;
	}

	static int inner(int n) {
		return n + shape.area();
	}

	static int middle(int n) {
		n += 3;
		return inner(n) * 2;
	}

	static synchronized int outer(int n) {
		return middle(n + 1) - 1;
	}

	static void warmUpAndHold(int calls) {
		for (int i = 0; i <= calls; i++) {
			holding = i == calls;
			outer(i);
		}
	}

	static int deep(int depth) {
		return depth == 0 ? hold() : deep(depth - 1) + 1;
	}

	static native int throughC(int depth);

	// Until the module has the table of the library, it cannot get past that to Java's frames.
	static int awaitTable() {
		try (FileInputStream objects = new FileInputStream("/proc/stackprof/objects")) {
			for (String line : new String(objects.readAllBytes()).split("\n"))
				if (line.endsWith("/libpoints.so") && !line.contains(" table=0 "))
					return 0;
			return 1;
		} catch (IOException underPtrace) {
			return 0;
		}
	}

	static int fromC(int depth) {
		if (depth < 0)
			return awaitTable();
		return depth == 0 ? hold() : throughC(depth - 1);
	}

	public static void main(String[] arguments) throws Exception {
		System.load(arguments[0]);
		warmUpAndHold(0);
		warmUpAndHold(FOR_C1);
		warmUpAndHold(FOR_C2);

		// A second Shape makes the compiled callers invalid while they are on the stack.
		beforeHolding = new Loader();
		warmUpAndHold(0);
		beforeHolding = null;
		warmUpAndHold(FOR_C2);

		while (throughC(-1) > 1)
			continue;
		throughC(1);
		holding = false;
		for (int i = 0; i < FOR_C1; i++)
			throughC(1);
		holding = true;
		throughC(1);

		deep(900);
		deep(900);

		Thread thread = new Thread(() -> hold());

		thread.start();
		thread.join();
	}
}
