from playwright.sync_api import expect

from tests.browser.driving import assert_no_error, settle, visit
from uplift_core.data.demo import demo_test


def upload(page, name, content, which=0):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").nth(which).set_input_files(file)


def test_a_failed_upload_leaves_no_project_and_a_files_name_and_encoding_are_shown(page, server):
    visit(page, server)
    upload(page, "my pic.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9)
    expect(page.get_by_text("is not a table")).to_contain_text('"my pic.png" is')
    assert server.home.projects() == []

    test = demo_test(900).replace({"offer": {"5 off": "Gutschein für Köln"}})
    upload(page, "2025.03 spring.csv", test.to_csv(index=False).encode("cp1252"))
    expect(page.get_by_text("in 3 arms")).to_contain_text("Gutschein für Köln")
    expect(page.get_by_text("Text read as Windows-1252")).to_be_visible()
    assert [each.info.name for each in server.home.projects()] == ["2025.03 spring"]

    encoding = page.get_by_role("combobox", name="Encoding of")
    encoding.scroll_into_view_if_needed()  # Scrolling would close the open list.
    settle(page)
    encoding.click()
    page.get_by_role("option", name="Cyrillic").click()
    expect(page.get_by_text("in 3 arms")).to_contain_text("Gutschein fьr Kцln")
    assert_no_error(page)

    page.locator("summary", has_text="Use another file").click()
    settle(page)
    upload(page, "empty.csv", b"\n", -1)
    expect(page.get_by_text("The file is empty")).to_be_visible()
    upload(page, "autumn.csv", demo_test(600).to_csv(index=False).encode(), -1)
    expect(page.get_by_text("600 rows")).to_contain_text("autumn.csv")
