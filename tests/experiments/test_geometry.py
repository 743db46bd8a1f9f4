import json
import os
import re
import shutil
from html.parser import HTMLParser

import jax
import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from plotly.offline import get_plotlyjs

from experiments import geometry
from experiments.figures.geometry_shapes import DART


def assert_close(actual, expected, atol=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def columns(*values):
    return np.stack(np.broadcast_arrays(*values), axis=-1)


def about_z(angle):
    return columns(np.cos(angle / 2), 0, 0, np.sin(angle / 2))


@pytest.fixture(scope="module")
def frames():
    return geometry.compute_frames()


@pytest.fixture(scope="module")
def out(frames, tmp_path_factory):
    out = tmp_path_factory.mktemp("geometry")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(geometry, "compute_frames", lambda: frames)
        geometry.main(["--out", str(out)])
    return out


@pytest.fixture(scope="module")
def page(out):
    return (out / "geometry.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def sections(page):
    return json.loads(re.search(r'<script id="sections"[^>]*>(.*?)</script>', page)[1])


def test_pure_quaternions_multiply_to_minus_dot_and_cross(frames):
    f = frames["product"]
    cos, sin = np.cos(f["angle"]), np.sin(f["angle"])
    assert_close(f["v"], columns(cos, sin, 0))
    assert_close(f["uv"], columns(-cos, 0, 0, sin))
    assert_close(f["vu"], columns(-cos, 0, 0, -sin))


def test_the_quaternion_needs_two_turns(frames):
    f = frames["double_cover"]
    assert_close(f["angle"][[0, -1]], [0, 4 * np.pi])
    assert_close(f["q"], about_z(f["angle"]))
    assert_close(f["from_start"], np.pi - abs(f["angle"] % (2 * np.pi) - np.pi))
    assert np.sum(abs(np.diff(f["canonical"][:, 3])) > 1.9) == 2


def test_the_order_of_turns_matters(frames):
    f = frames["order"]
    first = np.minimum(f["angle"], np.pi / 2)
    second = f["angle"] - first
    tilt, swing, up = np.sin(first), np.cos(first) * np.sin(second), np.cos(first) * np.cos(second)
    assert_close(f["xy_z"], columns(swing, -tilt, up))
    assert_close(f["yx_z"], columns(tilt, -swing, up))
    assert_close(f["xy"][-1], [0.5, 0.5, 0.5, -0.5])
    assert_close(f["yx"][-1], [0.5, 0.5, 0.5, 0.5])
    assert_close(f["apart"][[0, -1]], [0, 2 * np.pi / 3])


def test_euler_turns_by_twice_the_arctangent(frames):
    f = frames["euler_lag"]
    euler_rate = 2 * np.arctan(f["rate"] * f["dt"] / 2) / f["dt"]
    assert_close(f["times"][:, -1], f["duration"])
    assert_close(f["exact"] - about_z(f["rate"] * f["duration"]), 0)
    assert_close(f["euler"], about_z(euler_rate * f["duration"]))
    assert_close(f["lag"], (f["rate"] - euler_rate)[:, None] * f["times"])


def test_gimbal_lock_loses_a_rank_and_merges_roll_with_yaw(frames):
    f = frames["gimbal_lock"]
    cos, sin = np.cos(f["pitch"]), np.sin(f["pitch"])
    assert_close(f["rate_matrix"][..., 0], columns(cos, 0, -sin))
    assert_close(f["singular_values"] ** 2, columns(1 + abs(sin), 1, 1 - abs(sin)))
    assert_close(f["singular_values"][[0, -1], 2], 0)
    assert_close(f["added_apart"][[0, -1]], [2 * f["extra"], 0])
    assert_close(f["opposed_apart"][[0, -1]], [0, 2 * f["extra"]])


def test_slerp_is_even_on_the_arc_and_nlerp_on_the_chord(frames):
    f = frames["interpolation"]
    t, turn, slerp, nlerp = f["t"], f["turn"], f["slerp"], f["nlerp"]
    w, z = 1 - t + t * np.cos(turn / 2), t * np.sin(turn / 2)
    assert_close(f["chord"], columns(w, 0, 0, z))
    assert_close(slerp["angle"], turn * t)
    assert_close(slerp["rate"], turn)
    assert_close(nlerp["angle"], 2 * np.arctan2(z, w))
    assert_close(nlerp["rate"], 2 * np.sin(turn / 2) / (w * w + z * z))
    for blend in (slerp, nlerp):
        assert_close(blend["q"], about_z(blend["angle"]))


def test_results_hold_the_textbook_figures(out):
    results = json.loads((out / "results.json").read_text())
    assert_close(results["product"]["vu_at_90_deg"], [0, 0, 0, -1])
    assert_close(results["double_cover"]["q_at_360_deg"], [-1, 0, 0, 0])
    assert_close(results["order"]["body_z_after_x_then_y"], [0, -1, 0])
    assert results["euler_lag"] == pytest.approx({"dt_s": 0.4, "lag_rad": 0.58481}, abs=5e-6)
    assert_close(results["gimbal_lock"]["singular_values_at_90_deg"], [2**0.5, 1, 0])
    assert_close(results["interpolation"]["nlerp_deg_at_quarter"], 27.80, atol=5e-3)
    assert_close(results["interpolation"]["nlerp_rate_at_start_and_half"], [1.7321, 2.3094], atol=5e-5)
    assert not jax.config.jax_enable_x64


def test_the_page_is_self_contained(page):
    attributes = []
    parser = HTMLParser()
    parser.handle_starttag = lambda _, pairs: attributes.extend(pairs)
    ours = page.replace(get_plotlyjs(), "")
    parser.feed(ours)
    assert len(ours) < len(page)
    assert not {name for name, _ in attributes} & {"src", "href"}
    assert not re.search(r"https?:|url\(|@import", ours)
    assert ("http-equiv", "Content-Security-Policy") in attributes
    assert any(value.startswith("default-src 'none'") for _, value in attributes)


def test_every_slider_moves_a_view_and_its_charts(sections, frames):
    assert list(sections) == list(frames)
    for section in sections.values():
        count = len(section["positions"])
        assert section["start"] < count == len(section["readouts"])
        assert section["charts"]
        assert "scene" in section["view"]["layout"]
        for plot in (section["view"], *section["charts"]):
            moving = [values for trace in plot["traces"] for values in trace.get("moving", {}).values()]
            assert {len(values) for values in moving} == {count}


def test_the_drawn_body_follows_its_quaternion(sections, frames):
    skin = next(t for t in sections["double_cover"]["view"]["traces"] if t["type"] == "mesh3d")["moving"]
    expected = np.exp(1j * frames["double_cover"]["angle"])[:, None] * (DART[:, 0] + 1j * DART[:, 1])
    assert_close(np.array(skin["x"]) + 1j * np.array(skin["y"]), expected, atol=2e-5)


@pytest.fixture
def phone():
    """An empty tab of headless Chromium, 390 px wide."""
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not chromium:
        pytest.fail("Chromium was not found: put `chromium` on PATH, or set CHROMIUM to the browser's path")
    with sync_playwright() as playwright:
        # SwiftShader draws WebGL without a GPU.
        flags = ["--disable-quic", "--disable-gpu", "--enable-unsafe-swiftshader"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page(viewport={"width": 390, "height": 844}, offline=True)
        browser.close()


def test_the_page_works_at_a_phones_width(phone, out, sections):
    errors = []
    phone.on("pageerror", lambda error: errors.append(error))
    phone.goto((out / "geometry.html").as_uri() + "#order")
    # The longest labels with three charts, then a tab with two. Each takes seconds without a GPU.
    for section in (sections["order"], sections["euler_lag"]):
        phone.get_by_role("link", name=section["title"]).click()
        phone.get_by_text(section["readouts"][section["start"]]).wait_for()
        assert phone.locator("#charts .svg-container").count() == len(section["charts"])
        for part in phone.locator("#slider, .svg-container").all():
            box = part.bounding_box()
            assert 300 < box["width"] <= 390 - box["x"], section["title"]
        assert phone.evaluate("document.documentElement.scrollWidth") == 390

    def eye():
        return phone.evaluate("Object.values(byId('view')._fullLayout.scene._scene.getCamera().eye)")

    def play_on():
        for _ in range(2):
            phone.wait_for_function("old => byId('position').textContent != old", arg=phone.inner_text("#position"))

    start = eye()
    phone.get_by_role("button", name="Play").click()
    box = phone.locator("#view").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    phone.mouse.move(x, y)
    phone.mouse.down()
    phone.mouse.move(x + 60, y, steps=2)
    play_on()  # frames are drawn while the button is still down
    dragged = eye()
    phone.mouse.up()
    play_on()
    assert np.linalg.norm(np.subtract(dragged, start)) > 0.1
    assert_close(eye(), dragged, atol=1e-3)
    assert not errors


def test_the_page_fits_a_phone_that_is_turned_and_leads_back(phone, frames, tmp_path):
    (tmp_path / "manual.html").write_text("<title>manual</title>")
    (tmp_path / "page.html").write_text(geometry.draw_page(frames, "manual.html"), encoding="utf-8")
    phone.goto((tmp_path / "page.html").as_uri())
    fits = """[...document.querySelectorAll('.js-plotly-plot')].every(plot => {
        const box = plot.getBoundingClientRect(), drawn = plot.querySelector('.main-svg').getBoundingClientRect();
        return Math.abs(drawn.width - box.width) < 2 && Math.abs(drawn.height - box.height) < 2
            && box.right <= innerWidth && box.height <= innerHeight})"""
    phone.locator("#view .main-svg").first.wait_for(state="attached")
    for width, height in (844, 390), (667, 375), (390, 844):
        phone.set_viewport_size({"width": width, "height": height})
        phone.wait_for_function(f"() => {fits} && document.documentElement.scrollWidth == {width}")
        view, tabs, body = (phone.locator(part).bounding_box() for part in ("#view", "nav", "body"))
        assert view["width"] * view["height"] < 0.5 * width * height  # a touch elsewhere scrolls
        assert tabs["width"] == body["width"] - 32
    phone.get_by_role("link", name="Back to the manual").click()
    assert phone.title() == "manual"
