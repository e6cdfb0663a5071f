// The two search boxes and the list of kinds, on the page of job.c's two ranks.
import assert from "node:assert/strict";

import { given, visit } from "./browser.mjs";

await visit("the flame graph's search", async ({ page, find, sees }) => {
  const box = page.getByLabel("Search frames");
  await box.fill(await find("g.frame div", given.fn).innerText());
  await sees("#flame .found", /^160 MiB \(21.1%\) matches$/);
  await find("g.frame", given.scratch).dispatchEvent("click");
  await sees("#flame .found", "1 matching frame too narrow or outside the zoom");

  await box.fill("failed");
  await sees("#flame .found", "No match in this graph, but 1 site in the table");
  await box.fill("no such thing");
  await sees("#flame .found", /^No match$/);
  await find("#flame button", "Live").click();
  await box.fill("GPU 0");
  await sees("#flame .found", /^742 MiB/);

  await box.fill("__libc_start");
  await sees("#flame .found", /^744 MiB matches in hidden frames$/);
  await find("#flame button", "Show all frames").click();
  await sees("#flame .found", /^744 MiB \(100%\) matches$/);
  assert.ok((await find("#flame rect[fill*=found]").count()) > 0);
});

await visit("the table's filter", async ({ page, find, sees }) => {
  const box = page.getByLabel("Filter by");
  await box.fill("failed");
  await sees("#sites .found", /^1 of /);
  await sees("#sites .row", "200 * GiB");
  await box.fill("GPU 0");
  await sees("#sites .found", /^5 of 6 /);
  await box.fill(`${given.place} in ${given.fn}`);
  await sees("#sites .found", /^1 of /);
  assert.equal(await find("#sites .row", "matches at").count(), 0);

  await box.fill("__libc_start");
  await find("#sites .row", "matches at __libc_start").first().click();
  await sees("#sites .stack details mark", "__libc_start");

  await box.fill("");
  await sees("#sites .found", /^6 sites/);
  await page.getByLabel("Kind").selectOption("pinned buffer");
  await sees("#sites .found", /^1 of /);
  await sees("#sites .row", "&staging");
  await page.getByLabel("Kind").selectOption("buffer");
  await sees("#sites .found", /^4 of /);
});
