-- A pandoc filter that turns pages of the manual into parts of a man page.

local man_pages = {
  ["commands.md"] = "schedctl(1)",
  ["jobs.md"] = "schedulerd.json(5)",
  ["operating.md"] = "schedulerd(8)",
  ["schedules.md"] = "schedulerd.json(5)",
}

-- A link to another page cannot be followed in a terminal, so it says where that page is.
function Link(link)
  local page = link.target:match("^([%w-]+%.md)")
  if page then
    local place = man_pages[page] or tostring(PANDOC_WRITER_OPTIONS.variables.docdir) .. "/" .. page
    return link.content .. { pandoc.Space(), pandoc.Str("[" .. place .. "]") }
  end
end

function Header(header)
  if header.level > 2 then return pandoc.Para(pandoc.Strong(header.content)) end
  if header.level == 1 then return header:walk({ Str = function(word) return pandoc.Str(word.text:upper()) end }) end
end

local function text_of(cell) return pandoc.utils.blocks_to_inlines(cell.contents) end

-- Tables of prose do not fit 80 columns. Each row becomes its first cell as a term, and below it a line for each other cell.
function Table(grid)
  local titles = grid.head.rows[1] and grid.head.rows[1].cells
  local items = {}
  for _, row in ipairs(grid.bodies[1].body) do
    local lines = pandoc.List()
    for column = 2, #row.cells do
      local text = text_of(row.cells[column])
      local title = #row.cells > 2 and titles and text_of(titles[column]) or {}
      if #text > 0 then lines:insert(#title > 0 and title .. { pandoc.Str(":"), pandoc.Space() } .. text or text) end
    end
    table.insert(items, { text_of(row.cells[1]), { { pandoc.LineBlock(lines) } } })
  end
  return pandoc.DefinitionList(items)
end
