# SPDX-License-Identifier: GPL-2.0
"""Uses mixed.html, odd.html, none.html and big.html as a person would."""

import time

from browser import chromium

ROW = 18


def expect(actual, wanted):
    assert actual == wanted, f"{actual!r} is not {wanted!r}"


def click_box(page, across, depth):
    page.click("#flames", across, depth * ROW + 8)
    return page.text("#focus")


def search(page, text):
    page.click("#search")
    page.call("Input.insertText", text=text)
    return page.text("#matches")


def colour(page, across, depth):
    return tuple(page.value(f"""{{
        const pixel = new OffscreenCanvas(1, 1).getContext("2d");
        pixel.drawImage(flames, -flames.width * {across} | 0, -{depth * ROW + 1});
        [...pixel.getImageData(0, 0, 1, 1).data];
    }}"""))


def check_quiet(page):
    for event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                  "Page.javascriptDialogOpening"):
        expect(page.seen(event), [])
    expect([request["request"]["url"][:5] for request in page.seen("Network.requestWillBeSent")],
           ["file:"])


def drive_graph(page):
    expect([page.text(f"#{name}") for name in ("count", "whole", "guessed", "cut", "lost")],
           ["100", "77%", "8%", "12%", "3"])
    user, kernel, jit, cut = (colour(page, *at) for at in ((.3, 6), (.7, 6), (.8, 5), (.05, 2)))
    assert max(user[:3]) == user[0] and max(kernel[:3]) == kernel[2] and max(jit[:3]) == jit[1]
    assert cut[0] > 3 * cut[1] and cut[0] < 160
    expect(click_box(page, 0.3, 4), "parse: 40 samples, 40.00%")
    expect(click_box(page, 0.99, 6), "compare: 40 samples, 40.00%")
    assert "/usr/bin/program" in page.text("#tip")
    page.click("#invert")
    expect(click_box(page, 0.01, 1), "? mix: 2 samples, 2.00%")
    expect(click_box(page, 0.5, 2), "blend: 2 samples, 2.00%")
    page.click("#invert")
    expect(search(page, "WALK"), "Matched: 6 samples, 6.00%")
    expect(page.text("#functions"), "6.00%6.00%walkprogram")
    assert colour(page, 0.05, 3)[:3] == (0xe6, 0x79, 0xf0)
    page.click("#reset")
    assert "Invalid regular expression" in search(page, "/(/")
    page.click("#reset")


def drive_selection(page):
    page.click("#by-total")
    expect(page.text("#functions tr"), "0.00%64.00%_startprogram")
    page.value("""thread.value = "worker 10/11 (23.00%)";
                  thread.dispatchEvent(new Event("change"))""")
    expect((page.text("#count"), page.text("#whole")), ("23", "65.2%"))
    page.click("#reset")
    page.mouse("mousePressed", "#timeline", 0.305)
    page.mouse("mouseMoved", "#timeline", 0.495)
    page.mouse("mouseReleased", "#timeline", 0.495)
    expect((page.text("#count"), page.value("from.value")), ("20", "0.03"))
    expect(click_box(page, 0.2, 4), "parse: 10 samples, 50.00%")


def drive_hostile(page):
    expect(page.text("#count"), "55")
    assert page.text("#title").startswith("</title></script><script>throw 1")
    expect(search(page, "<img src=x onerror"), "Matched: 4 samples, 7.27%")
    expect(page.value("[document.scripts.length, document.images.length]"), [2, 0])


def drive_big(page):
    expect(page.text("#count"), "100,000")
    expect(click_box(page, 0.01, 7), "f5_0: 10,000 samples, 10.00%")
    expect(search(page, "f20_3"), "Matched: 10,000 samples, 10.00%")
    page.click("#invert")
    expect(click_box(page, 0.005, 8), "f24_0: 1,000 samples, 1.00%")


def main():
    with chromium() as page:
        for name, steps in (("mixed", (drive_graph, drive_selection)), ("odd", (drive_hostile,)),
                            ("none", ()), ("big", (drive_big,))):
            start = time.monotonic()
            page.open(f"{name}.html")
            loaded = time.monotonic()
            for step in steps:
                step(page)
            check_quiet(page)
            print(f"{name}: {loaded - start:.1f} s to load, {time.monotonic() - loaded:.1f} s in use")


main()
