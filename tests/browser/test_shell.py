from tests.browser.helpers import visit


def test_the_app_opens_with_its_own_look_and_asks_nothing_of_other_hosts(page, start_app, tmp_path):
    url = start_app(tmp_path / "workspace")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.emulate_media(color_scheme="dark")
    visit(page, url)

    assert page.title() == "Home · Headwater"
    assert page.get_by_test_id("stHeaderLogo").is_visible()
    assert page.get_by_text("Deploy").count() == 0
    background = "app => getComputedStyle(app).backgroundColor"
    assert page.get_by_test_id("stApp").evaluate(background) == "rgb(16, 23, 30)"
    assert page.locator("link[rel~=icon]").get_attribute("href").startswith(("data:", url))
    assert asked
    assert [address for address in asked if not address.startswith((url, "blob:"))] == []
