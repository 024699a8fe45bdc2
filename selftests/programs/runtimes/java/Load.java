// SPDX-License-Identifier: GPL-2.0
// Loads a library from under interpreted and compiled frames.
public class Load {
	static int descend(int depth, String library) {
		if (depth > 0)
			return descend(depth - 1, library) + 1;
		if (library != null)
			System.load(library);
		return 0;
	}

	public static void main(String[] arguments) {
		for (int i = 0; i < 100; i++)
			descend(10, null);
		descend(10, arguments[0]);
	}
}
