# SPDX-License-Identifier: GPL-2.0
"""drive_page.py BROWSER [STEP...]: uses the pages of report_page_test.sh as a person would.

With STACKPROF_SCREENSHOTS, it leaves a picture of the end of each step in that folder.
"""

import os
import pathlib
import sys
import time

import browser

ROW = 18
MATCH = (0xe6, 0x79, 0xf0)
WAIT = (0x8a, 0x63, 0xd2)
STEPS = []


def step(path, dark=False):
    return lambda function: STEPS.append((function, path, dark))


def expect(actual, wanted):
    assert actual == wanted, f"{actual!r} is not {wanted!r}"


def expect_in(part, text):
    assert part in text, f"{part!r} is not in {text!r}"


def ready(page):
    page.wait_for("document.body?.matches(':has(#flames):not(.loading)')")
    page.settle()


def click_box(page, across, depth):
    page.click("#flames", across, depth * ROW + 8)
    return page.text("#focus")


def search(page, text):
    page.click("#search")
    page.press("a", "Control")
    page.type(text)
    return page.text("#matches")


def choose(page, menu, value):
    page.value(f"""(menu => (menu.value = "{value}", menu.dispatchEvent(new Event("change"))))
                   (document.getElementById("{menu}"))""")


def pixels(page, y, canvas="#flames"):
    data = page.value(f"""(canvas => {{
        const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
        copy.drawImage(canvas, 0, -{y});
        return [...copy.getImageData(0, 0, canvas.width, 1).data];
    }})(document.querySelector("{canvas}"))""")
    return [tuple(data[at:at + 3]) if data[at + 3] else None for at in range(0, len(data), 4)]


def colour(page, across, depth):
    line = pixels(page, depth * ROW + 2)
    return line[int(across * len(line))]


def rows(page, body):
    return page.of(body, "innerText.split('\\n').map(row => row.split('\\t').join(' ').trim())")


def select_time(page, start, end):
    page.drag(page.point("#timeline", start, 8), page.point("#timeline", end, 8))


@step("mixed.html")
def graph(page):
    expect([page.text(f"#{name}") for name in ("count", "whole", "guessed", "cut", "lost")],
           ["100", "77%", "8%", "12%", "3"])
    expect_in("3 samples were lost", page.text("#caveats"))
    user, kernel, jit, cut = (colour(page, *at) for at in ((.3, 6), (.5, 6), (.65, 5), (.85, 2)))
    assert max(user) == user[0] and max(kernel) == kernel[2] and max(jit) == jit[1]
    assert 160 > cut[0] > 3 * cut[1]
    expect(click_box(page, 0.3, 4), "parse: 40 samples, 40.00%")
    expect(click_box(page, 0.99, 6), "compare: 40 samples, 40.00%")
    expect_in("/usr/bin/program", page.text("#tip"))
    expect(page.text("#scope"), "Only stacks in the zoom to compare.")
    expect(len(rows(page, "#entries")), 5)
    page.click("#invert")
    expect(click_box(page, 0.01, 1), "compare: 40 samples, 40.00%")
    page.click("#reset")
    page.click("#inlined")
    expect(click_box(page, 0.62, 5), "add_[i]: 15 samples, 15.00%")
    expect_in("Invalid regular expression", search(page, "/(/"))


@step("mixed.html")
def history(page):
    def shown():
        ready(page)
        return (page.text("#focus"), page.text("#count"), page.of("#thread", "value"),
                page.of("#from", "value"), page.of("#search", "value"))

    views = [shown()]
    for change in (lambda: click_box(page, 0.7, 3), lambda: choose(page, "thread", "worker 10/11"),
                   lambda: select_time(page, 0.705, 0.895), lambda: search(page, "sin")):
        change()
        views.append(shown())
    expect(views[-1], ("work: 13 samples, 100.00%", "13", "worker 10/11", "0.07", "sin"))
    page.reload()
    expect(shown(), views[-1])
    page.open("none.html")
    for view in reversed(views):
        page.travel(-1)
        page.wait_for("location.pathname.endsWith('mixed.html')")
        expect(shown(), view)
    for view in views[1:]:
        page.travel(1)
        expect(shown(), view)


@step("mixed.html")
def selection(page):
    expect(page.of("#axis", "innerText").split("\n")[:3], ["0 s", "0.01 s", "0.02 s"])
    select_time(page, 0.505, 0.695)
    expect((page.text("#count"), page.of("#from", "value")), ("20", "0.05"))
    expect_in("program 10/10 (50.00%)worker 10/11 (50.00%)", page.text("#thread"))
    assert page.of("#empty", "hidden")
    choose(page, "thread", "other 20/20")
    expect_in("No samples are in this selection", page.of("#empty:not([hidden])", "innerText"))


@step("rare.html")
def narrow_matches(page):
    expect((page.text("#cut"), page.text("#whole")), ("0.01%", "99.99%"))
    expect(search(page, "/GROK/i"), "Matched: 3 samples, 0.04%")
    assert MATCH in pixels(page, 2, "#strip") and MATCH in pixels(page, 3 * ROW + 2)
    for key, place, name in ((None, 1, "b"), (None, 2, "a"), (None, 1, "b"), ("Shift", 2, "a")):
        page.press("Enter", key)
        expect_in(f"{place} of 2 places", page.text("#matches"))
        expect_in(f"grok_{name}: ", page.text("#focus"))
        expect(colour(page, 0.5, 4), MATCH)
    page.press("Escape")
    expect((page.of("#search", "value"), page.text("#focus")[:6]), ("", "grok_a"))
    expect(search(page, "libc.so"), "Matched: 2 samples, 0.02%")
    expect(search(page, "nowhere"), "No match")


@step("rare.html")
def inverted_without_hairlines(page):
    page.click("#invert")
    edges = [x for x, pixel in enumerate(pixels(page, ROW + 2)) if not pixel]
    assert 2 < len(edges) < 12, edges
    expect(click_box(page, 0.01, 1), "busy: 4,463 samples, 52.71%")
    page.press("Escape")
    expect_in("narrow frames: ", click_box(page, 0.6, 1))
    expect_in("leaf", click_box(page, 0.5, 1))


@step("deep.html")
def escape_after_scrolling(page):
    page.of("#scroller", f"scrollTop = {150 * ROW}")
    page.settle()
    expect_in("f149: ", click_box(page, 0.1, 0))
    page.press("Escape")
    expect((page.text("#focus"), page.of("#scroller", "scrollTop")), ("", 0))
    assert colour(page, 0.5, 0) and colour(page, 0.5, 1)


@step("deep.html")
def keyboard_and_copy(page):
    def tab_to(selector):
        for _ in range(30):
            page.press("Tab")
            if page.value(f"document.activeElement.matches('{selector}')"):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    name = "long" + "_name" * 100
    tab_to("#scroller")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.press(key)
    expect(page.text("#focus"), f"{name}: 1 samples, 25.00%")
    page.press("Escape")
    tab_to("#entries tr")
    page.press("Enter")
    expect(page.text("#name"), "f300")
    page.press("ArrowDown")
    page.press("Enter")
    page.click("#copy")
    page.click("#search")
    page.press("v", "Control")
    expect(page.of("#search", "value"), name)


@step("languages.html")
def frames_and_neighbours(page):
    expect(click_box(page, 0.1, 4), "Cart.total (app.py)_[py]: 40 samples, 40.00%")
    page.click("#show-neighbours")
    expect(rows(page, "#callers"), ["40.00% 40 ▸<module> (app.py)_[py]app.py"])
    expect(rows(page, "#callees"), ["30.00% 30 addprogram", "10.00% 10 ▸writelibc.so.6"])
    page.click("#callees tr + tr button")
    expect_in("entry_[k]", rows(page, "#callees")[2])
    page.click("#callers tr")
    expect_in("<module>", page.text("#middle"))
    page.click("#reset")
    for frames, second in (("runtime", "<module> (app.py)_[py]: 40"), ("native", "_start: 40")):
        choose(page, "frames", frames)
        expect_in(second, click_box(page, 0.1, 2))
    expect_in("eval: 40", click_box(page, 0.1, 4))
    page.click("#show-neighbours")


@step("events.html")
def events_and_waits(page):
    expect((page.text("#count"), page.text("#lost")), ("4", "0"))
    choose(page, "event", "off-cpu")
    expect([page.text(f"#{name}") for name in ("count", "unit", "lost")],
           ["8.00 ms", "time", "5"])
    expect(rows(page, "#entries")[0], "100.00% 100.00% mainprogram")
    expect(click_box(page, 0.9, 4), "[runnable]: 2.00 ms, 25.00%")


@step("wall.html")
def running_and_waiting(page):
    def split():
        return [page.text(f"#{name}") for name in ("count", "running", "runnable", "asleep")]

    expect(split(), ["12.0 s", "8.33%", "1.67%", "90%"])
    expect(sorted(rows(page, "#entries")[:4]),
           ["10.00% 10.00% workprogram", "23.33% 23.33% napprogram",
            "33.33% 33.33% take (app.py)_[py]app.py",
            "33.33% 33.33% worker_thread_[k][kernel.kallsyms]"])
    bar = pixels(page, ROW - 3)
    expect(round(12 * bar.count(WAIT) / len(bar)), 11)
    choose(page, "thread", "shop 1/1")
    expect(click_box(page, 0.9, 3), "work: 1.20 s, 30.00%; 16.67% of it waiting")
    page.click("#reset")
    choose(page, "state", "running")
    expect(split(), ["1.00 s", "100%", "0%", "0%"])
    choose(page, "state", "waiting")
    choose(page, "from", "2.048")
    choose(page, "to", "3.072")
    expect(split(), ["3.07 s", "0%", "0%", "100%"])
    expect(page.text("#whole"), "100%")
    page.click("#reset")


@step("fleet.html")
def groups(page):
    expect(click_box(page, 0.6, 1), "containerd.service: 1,024 samples, 25.01%")
    expect(click_box(page, 0.6, 2), "etcd: 1,024 samples, 25.01%")
    page.click("#reset")
    choose(page, "group", "pod=99999999-7b2d-4c6e-9a10-5d8e7f6a4b3c")
    page.reload()
    ready(page)
    expect(page.text("#count"), "128")
    expect(page.of("#thread", "options.length"), 2)


@step("mixed.html")
def hot_lines(page):
    for path in sorted(pathlib.Path().glob("hot.*.html")):
        page.open(str(path))
        ready(page)
        page.click("#by-line")
        expect_in(path.with_suffix(".line").read_text().strip(), page.text("#entries tr"))
        page.click("#entries tr")
        expect_in("HOT", page.text("#listing .current"))
        assert float(page.text("#listing .current td")[:-1]) > 60
        expect(page.text("#warning"), "")
    expect(len(list(pathlib.Path().glob("hot.*.html"))), 5)


@step("changed.html")
def changed_source(page):
    page.click("#show-source")
    expect_in("is not the source that ran", page.text("#warning"))


@step("diff.html")
def comparison(page):
    expect(rows(page, "#entries")[:2],
           ["+36.67% 60.00% 96.67% bigprogram", "-30.00% 30.00% 0.00% goneprogram"])
    gone, doubled = colour(page, 0.85, 2), colour(page, 0.97, 2)
    expect((gone, doubled), ((80, 159, 238), (232, 192, 48)))
    expect(click_box(page, 0.85, 2), "gone: 30 ms to 0 ms, -30.00%")
    page.press("Escape")
    choose(page, "absolute", "1")
    expect(colour(page, 0.98, 2), (238, 80, 80))
    expect_in("+10.00% 10 ms 20 ms small", " ".join(rows(page, "#entries")))


@step("odd.html")
def hostile_names(page):
    expect(page.text("#count"), "55")
    assert page.text("#title").startswith("</title></script><script>throw 1")
    expect(search(page, "<img src=x"), "Matched: 4 samples, 7.27%")
    page.click("#entries tr")
    page.click("#show-neighbours")
    page.click("#show-source")
    expect_in("</script><img src=x onerror=alert(1)>", page.text("#listing"))
    expect(page.value("[document.scripts.length, document.images.length]"), [2, 0])


@step("none.html")
def no_samples(page):
    for tab in ("#show-neighbours", "#show-source", "#show-graph", "#invert"):
        page.click(tab)
        expect_in("no samples", page.of("#empty:not([hidden])", "innerText"))


@step("languages.html")
def phone(page):
    page.resize(400, 800)
    page.settle()
    for tab in ("#show-neighbours", "#show-source", "#show-graph"):
        page.click(tab)
        expect(page.value("document.documentElement.scrollWidth <= innerWidth"), True)


@step("big.html")
def half_a_million_stacks(page):
    expect(page.text("#count"), "500,000")
    for name, action, wanted in (
            ("zoom", lambda: click_box(page, 0.01, 7), "g5_0: 50,000 samples"),
            ("unzoom", lambda: page.press("Escape"), ""),
            ("search", lambda: choose_text(page, "/^f1234$/"), "Matched: 3,"),
            ("next", lambda: page.click("#next"), "f1234: "),
            ("invert", lambda: page.click("#invert"), "Matched"),
            ("callers", lambda: page.click("#show-neighbours"), "▸f"),
            ("time", lambda: select_time(page, 0.1, 0.6), "Matched")):
        start = time.monotonic()
        action()
        page.settle()
        print(f"  {name}: {time.monotonic() - start:.1f} s")
        expect_in(wanted, page.value("document.body.innerText"))


def choose_text(page, text):
    page.value(f"(search.value = '{text}', search.dispatchEvent(new Event('input')))")


def luminance(rgb):
    linear = [((part / 255 + 0.055) / 1.055) ** 2.4 for part in rgb]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@step("mixed.html", dark=True)
def faded_labels_in_the_dark(page):
    search(page, "walk")
    for depth in range(1, 7):
        ink = max(luminance(pixel) for y in range(6, 13)
                  for pixel in pixels(page, depth * ROW + y)[3:50])
        contrast = (ink + 0.05) / (luminance(colour(page, 0.3, depth)) + 0.05)
        assert contrast >= 4.5, contrast


def drive(page, function, path):
    page.resize(1400, 800)
    page.open("about:blank")
    start = time.monotonic()
    page.open(path)
    ready(page)
    print(f"{page.name}: {function.__name__}, loaded in {time.monotonic() - start:.1f} s")
    try:
        function(page)
        expect(page.complaints(), [])
    finally:
        if folder := os.environ.get("STACKPROF_SCREENSHOTS"):
            page.screenshot(f"{folder}/{page.name}-{function.__name__}.png")


def main():
    failed = False
    for wants_dark in (False, True):
        steps = [(function, path) for function, path, dark in STEPS if dark == wants_dark and
                 function.__name__ in (sys.argv[2:] or [function.__name__])]
        if not steps:
            continue
        with getattr(browser, sys.argv[1])(wants_dark) as page:
            for function, path in steps:
                try:
                    drive(page, function, path)
                except AssertionError as error:
                    print(f"FAILED: {function.__name__}: {error!r}")
                    failed = True
                page.events.clear()
    sys.exit(failed)


main()
