// The page of a small model's training. It is given the text report's rows, such as `72 MiB  optimizer  train.py:48`.
import assert from "node:assert/strict";

import { given, visit } from "./browser.mjs";

const parts = given.division.split("\n").map((row) => /(?<size>\S+ \w+) +(?<purpose>\w+)/.exec(row).groups);
assert.deepEqual(parts.map((part) => part.purpose), ["optimizer", "weights", "other", "gradients"]);

await visit("the chart by purpose and by layer", async ({ find, sees }) => {
  const total = await find(".peak h3").innerText();
  await find("#memory button", "By purpose").click();
  for (const { size, purpose } of parts) {
    assert.equal(await find(".peak .entry", new RegExp(`^${purpose}`)).locator("b").innerText(), size);
    await sees(`.timeline[aria-valuetext*='${purpose} ${size}']`);
  }
  await sees(".peak h3", total);
  await find(".peak button", "optimizer").click();
  await sees("#sites .row:focus", "tensor: optimizer");

  await find("#memory button", "By layer").click();
  await sees(".peak h3", total);
  await find(".peak button", "model.layers[…].mlp").first().click();
  await sees("#sites .stack", " of model.layers[…].mlp");
});

await visit("the flame graph by purpose and by layer", async ({ page, find, sees, press }) => {
  await find("#flame button", "By purpose").click();
  for (const { size, purpose } of parts) await sees(`g.frame[aria-label^='${purpose}, ${size}']`);
  await find("g.frame[name=gradients]").click();
  await press("ArrowDown");
  await sees("g.frame:focus", "model.layers[…].mlp");

  await find("#flame button", "By layer").click();
  await find("g.frame[name='model.layers[…]']").click();
  await press("ArrowDown");
  await sees("g.frame:focus", "model.layers[…].mlp");
  await page.getByLabel("Search frames").fill("gradients");
  await sees("#flame .found", parts.find((part) => part.purpose === "gradients").size);
});
