// The copy button takes a block's `data-copy` if it has one. Give it the code without prompts or output.
for (const code of document.querySelectorAll(".language-pycon code")) {
  const typed = code.textContent.split("\n").filter(line => /^(>>>|\.\.\.)( |$)/.test(line));
  code.dataset.copy = typed.map(line => line.slice(4)).join("\n");
}
