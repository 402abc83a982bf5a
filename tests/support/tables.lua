-- A table of homes, and other files that hold some of the same rows.
local tables = { INPUTS = { "area", "town", "rooms" } }

local COLUMNS = { "area", "town", "rooms", "visits", "sold", "grade", "price" }

-- Most of the texts of "rooms" are numbers, so the reader must be told that it is text.
function tables.homes(seed)
  local rng, homes = sgbl.rng(seed), {}
  for row = 1, 48 do
    local town, rooms, area = row % 3 + 1, row // 3 % 3 + 1, rng:integer(40, 120)
    local price = area + 30 * (town % 2) + 10 * rooms + rng:integer(-20, 20)
    homes[row] = {
      area = area,
      town = ({ "Oslo", "Bergen", "Lund" })[town],
      rooms = ({ "1", "2", "many" })[rooms],
      visits = rng:integer(0, 2 * town),
      sold = rng:uniform() < price / 250 and "yes" or "no",
      grade = ({ "low", "medium", "high" })[math.min(math.max(price // 40 - 1, 1), 3)],
      price = price,
    }
  end
  return homes
end

local function csv(homes, rows, columns, spell)
  local lines = { table.concat(columns, ",") }
  for _, row in ipairs(rows) do
    local cells = {}
    for col, name in ipairs(columns) do
      cells[col] = spell(homes[row][name])
    end
    lines[#lines + 1] = table.concat(cells, ",")
  end
  return table.concat(lines, "\n") .. "\n"
end

function tables.plain(homes)
  return csv(homes, sgbl.range(#homes):totable(), COLUMNS, tostring)
end

-- Some rows in a random order, with the columns shuffled and the cells spelled in other ways. The
-- odd seeds keep so few rows that levels are absent.
function tables.variant(homes, seed)
  local rng, columns = sgbl.rng({ seed, "variant" }), {}
  local rows = rng:permutation(#homes, seed % 2 == 1 and 2 or 20)
  for col, place in ipairs(rng:permutation(#COLUMNS)) do
    columns[col] = COLUMNS[place]
  end
  local text = csv(homes, rows:totable(), columns, function(cell)
    local forms = type(cell) == "number" and { "%d", "%.1f", "%e", '"%d"' } or { "%s", '"%s"' }
    return forms[rng:integer(1, #forms)]:format(cell)
  end)
  return seed % 3 == 0 and text:gsub("\n", "\r\n") or text, rows
end

return tables
