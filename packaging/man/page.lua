-- A pandoc filter that turns pages of the manual into parts of a man page.

local man_pages = {
  ["commands.md"] = "schedctl(1)",
  ["jobs.md"] = "schedulerd.json(5)",
  ["operating.md"] = "schedulerd(8)",
  ["schedules.md"] = "schedulerd.json(5)",
}

local function variable(name) return tostring(PANDOC_WRITER_OPTIONS.variables[name]) end

-- A link to another page cannot be followed in a terminal, so it says where that page is.
function Link(link)
  local page = link.target:match("^([%w-]+%.md)")
  if page then
    local place = man_pages[page] or variable("docdir") .. "/" .. page
    if place == variable("title") .. "(" .. variable("section") .. ")" then return link.content end
    return link.content .. { pandoc.Space(), pandoc.Str("[" .. place .. "]") }
  end
end

-- Paths and field names must not be hyphenated. Without the register, the man macros would turn that on again.
function Pandoc(page)
  page.blocks:insert(1, pandoc.RawBlock("man", ".nr HY 0\n.nh\n.ad l"))
  return page
end

function Header(header)
  if header.level > 2 then return pandoc.Para(pandoc.Strong(header.content)) end
  if header.level == 1 then return header:walk({ Str = function(word) return pandoc.Str(word.text:upper()) end }) end
end

local function text_of(cell) return pandoc.utils.blocks_to_inlines(cell.contents) end

-- Tables of prose do not fit 80 columns. Each row becomes its first cell as a term, and below it a line for each other cell.
function Table(grid)
  local titles = grid.head.rows[1].cells
  local items = {}
  for _, row in ipairs(grid.bodies[1].body) do
    local lines = pandoc.List()
    for column = 2, #row.cells do
      local text, title = text_of(row.cells[column]), text_of(titles[column])
      local titled = #row.cells > 2 and #title > 0 and pandoc.utils.stringify(title) ~= "Meaning"
      if #text > 0 and #lines > 0 then lines:insert(pandoc.RawInline("man", "\n.br\n")) end
      if #text > 0 and titled then lines:extend(title .. { pandoc.Str(":"), pandoc.Space() }) end
      lines:extend(text)
    end
    table.insert(items, { { pandoc.Strong(text_of(row.cells[1])) }, { { pandoc.Plain(lines) } } })
  end
  return pandoc.DefinitionList(items)
end
