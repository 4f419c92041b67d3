#let accent = rgb("#0b5c8e")
#let horizontalrule = line(length: 100%, stroke: 0.5pt)
#let divider() = horizontalrule

#set document(title: [$title$])
#set page(paper: "a4", margin: (x: (210mm - 6.5in) / 2, y: 22mm), numbering: "1")
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#show heading.where(level: 1): set block(above: 2em, below: 1em)
#show heading.where(level: 2): set block(above: 1.5em, below: 0.8em)
#show regex("\\b[ap] [=<] "): it => it.text.replace(" ", "\u{a0}") // keeps "p = .03" on one line
#show link: set text(fill: accent)

// Captions carry their own numbers, since most are the paper's.
#set figure(numbering: none, gap: 0.8em)
#show figure: set block(spacing: 1.5em)
#show figure.caption: it => block(width: 100%, sticky: it.kind == table, align(left, text(size: 9pt, it.body)))
#show figure.where(kind: table): set figure.caption(position: top)
// Only a long table may break across pages.
#show figure.where(kind: table): it => context {
  set block(breakable: true)
  let parts = { it.caption; v(-0.4em); it.body }
  block(width: 100%, spacing: 1.5em, breakable: measure(it.body, width: 6.5in).height > 18cm, parts)
}
#set table(
  inset: (x: 5pt, y: 3pt),
  stroke: (_, y) => if y == 0 { (top: 0.8pt) },
  fill: (_, y) => if y > 0 and calc.even(y) { luma(245) },
)
#set table.hline(stroke: 0.5pt)
#show table: set text(size: 8.5pt, number-width: "tabular", hyphenate: false)
#show table: set par(justify: false)
#show table: it => block(stroke: (bottom: 0.8pt), it)
#show table.cell.where(y: 0): set text(weight: "bold")
#show <refs>: set par(hanging-indent: 1.5em, justify: false)
#show <refs>: set text(size: 9pt)

#block(below: 1.2em, par(justify: false, text(size: 17pt, weight: "bold")[$title$]))
#[
#set text(size: 9.5pt)
#set par(leading: 0.52em)
#show heading.where(level: 2): set text(size: 11pt, fill: accent)
#show heading.where(level: 2): set block(above: 1.1em, below: 0.6em)
$summary$
]

#v(1em)
#block(breakable: false, {
  show outline.entry.where(level: 1): set block(above: 0.75em)
  outline(depth: 1)
  [#metadata(none)<end-of-contents>]
})
// Asking for the page of the break itself never settles, and leaves every page numbered 1.
#context if locate(<end-of-contents>).page() == 1 { pagebreak() }

$body$
