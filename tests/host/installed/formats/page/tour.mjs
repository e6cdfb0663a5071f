// Uses the page of job.c's two ranks as a person would.
import assert from "node:assert/strict";

import { given, visit } from "./browser.mjs";

const { place, fn, program, scratch } = given;

await visit("every section shows the leak, and no name is markup", async ({ page, find, sees }) => {
  const canvas = () => find(".timeline canvas").evaluate((element) => element.toDataURL());
  const leakWidth = async () => Number(await find("#flame g.frame", fn).getAttribute("width"));

  // Findings come first, and the page opens on the rank where the gravest is worst.
  await sees("section:first-of-type .finding.error:first-child", `${place} in ${fn}`);
  await sees(".finding", "in all 2 ranks");
  await sees(".finding .marked", "</script><img src=x onerror=alert(1)>");
  await sees("#headline", program);
  await sees("#headline", "rank 1");
  assert.equal(await find("img").count(), 0);

  await sees(".peak h3", "At the peak: 758 MiB");
  await find(".peak .entry", place).getByText("160 MiB").waitFor();
  assert.equal(await find("button", /By (purpose|layer)/).count(), 0);
  await sees("#memory .failure", "asked for 204,800 MiB");
  await find(".timeline .u-over").hover();
  await sees("#tip", "CUDA context");

  await page.getByLabel("Process", { exact: true }).selectOption({ index: 0 });
  await find(".peak .entry", place).getByText("80 MiB").waitFor();
  await find("#memory button", "Pinned").click();
  await sees(".peak h3", "At the peak: 2 MiB");

  await find("#flame button", "GPU 0").click();
  await page.getByLabel("Search frames").fill("</SCRIPT><b>");
  await sees("#flame .found", "80 MiB");
  assert.equal(await find("#flame rect[fill*=found]").count(), 1);
  const width = await leakWidth();
  await find("#flame g.frame", fn).click();
  assert.ok((await leakWidth()) > 5 * width, "a click zooms");
  await find("#flame button", "Reset zoom").click();
  assert.equal(await leakWidth(), width);

  await sees("#sites .row:first-child", place);
  await find("#sites th button", "Ever made").click();
  await find("#sites .row:first-child", scratch).getByText("cuMemAlloc_v2(&scratch, 16 * MiB)").waitFor();
  await page.getByLabel("Filter by").fill("pinned");
  await sees("#sites .found", "1 of ");
  await find(".finding button", "Show stacks").first().click();
  await sees("#sites .stack", "160 MiB live");
  await sees("#sites .stack", " in main");

  const light = await canvas();
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction((before) => document.querySelector("canvas").toDataURL() !== before, light);
});
