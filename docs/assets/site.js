// The copy button takes a block's `data-copy` if it has one. Give it the code without prompts or output.
for (const code of document.querySelectorAll(".language-pycon code")) {
  const typed = code.textContent.split("\n").filter(line => /^(>>>|\.\.\.)( |$)/.test(line));
  code.dataset.copy = typed.map(line => line.slice(4)).join("\n");
}

// A figure opens at its full size. The theme's own lightbox would need a CDN.
for (const image of document.querySelectorAll(".md-content :not(a) > img")) {
  const link = Object.assign(document.createElement("a"), {href: image.src, title: "Open at full size"});
  image.replaceWith(link);
  link.append(image);
}

// A table that translates another library's calls has "jquat" over its second column.
for (const table of document.querySelectorAll(".md-content table")) {
  if (table.rows[0].cells[1]?.textContent !== "jquat" || table.rows[0].cells.length > 3) continue;
  const block = Object.assign(document.createElement("div"), {className: "stacked"});
  const whole = table.closest(".md-typeset__scrollwrap") ?? table;
  whole.replaceWith(block);
  block.append(whole);
}

// Numbers, flags and short names stay on one line. Longer text may wrap between words.
for (const part of document.querySelectorAll(".md-content :is(td, th, :not(pre) > code)")) {
  const text = part.textContent;
  const isWhole = part.matches("td, th") ? !/\p{L}{4}/u.test(text) : text.length <= 28;
  part.classList.toggle("whole", isWhole);
}
for (const code of document.querySelectorAll(".language-sh code")) {
  code.innerHTML = code.innerHTML.replace(/(?<=>|\s)--[\w-]+/g, '<span class="whole">$&</span>');
}
