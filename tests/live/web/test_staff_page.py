import asyncio
import shutil

from playwright.async_api import async_playwright

from tests.support import LANGUAGES
from tests.web.staff_site import PASSWORD, staff_site


async def test_staff_log_in_by_keyboard_and_the_page_fits(tmp_path):
    async with staff_site(tmp_path) as client, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=await asyncio.to_thread(shutil.which, "chromium"))
        page = await browser.new_page()
        await page.goto(str(client.make_url("/staff")))
        await page.locator("[name=name]").press_sequentially("ada")
        await page.keyboard.press("Tab")
        await page.keyboard.type(PASSWORD)
        await page.keyboard.press("Enter")
        await page.locator("#incidents").wait_for(timeout=90_000)
        for lang in LANGUAGES:
            await page.goto(str(client.make_url(f"/staff?lang={lang}")))
            assert await page.get_attribute("html", "dir") == ("rtl" if lang == "he" else "ltr")
            for width in (375, 1280):
                await page.set_viewport_size({"width": width, "height": 800})
                assert await page.evaluate("document.documentElement.scrollWidth") <= width, lang
                await page.screenshot(path=tmp_path / f"{lang}-{width}.png", full_page=True)
        await page.click("[name=log_out]")
        await page.locator("[name=password]").wait_for()
        await browser.close()
