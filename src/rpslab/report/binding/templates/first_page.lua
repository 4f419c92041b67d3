-- Moves the summary and the list of exhibits out of the body, so that the templates can place them.
function Pandoc(document)
  for position = #document.blocks, 1, -1 do
    local name = document.blocks[position].identifier
    if document.blocks[position].t == "Div" and (name == "summary" or name == "list-of-exhibits") then
      document.meta[name] = document.blocks:remove(position).content
    end
  end
  return document
end

-- Typst keeps no classes, so the small print of a caption is marked for it.
if FORMAT == "typst" then
  function Span(span)
    if span.classes:includes("source") then
      return { pandoc.RawInline("typst", "#text(fill: luma(100))["), span, pandoc.RawInline("typst", "]") }
    end
  end
end
