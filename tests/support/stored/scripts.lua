-- The files and flags from which the scripts made tests/fixtures/format1/scripts.
local program = require("support.program")

local scripts = {}

local function csv(header, count, row_at)
  local lines = { header }
  for row = 1, count do
    lines[row + 1] = row_at(row)
  end
  return table.concat(lines, "\n") .. "\n"
end

-- The odd rows are small flats in the north, and the even ones large houses in the south.
local HOMES = csv("area,side,price", 40, function(row)
  local area = (row % 2 == 1 and 1 or 5) + row % 7 / 8
  return ("%g,%s,%g"):format(area, row % 2 == 1 and "north" or "south", 3 * area + row % 3 / 4)
end)

local TEXTS = ("ant bee ant bee ant\ncod eel eel cod cod\n"):rep(20)

local RATINGS = csv("user,item,rating", 40, function(row)
  return ("u%d,%s,%d"):format(
    (row + 1) // 2,
    row % 2 == 1 and "tea" or "jam",
    row % 2 == 1 and 5 or 1
  )
end)

local NOTES = csv("id,note", 40, function(row)
  return row .. "," .. (row % 2 == 1 and "ant bee ant bee ant" or "cod eel eel cod cod")
end)

local FAMILY = (">odd\nMKDLVE\n>even\nWRELFK\n"):rep(20)

-- By file name, which is the script's unless `script` is given.
scripts.cases = {
  bnn_classes = {
    "homes.csv",
    HOMES,
    script = "bnn",
    flags = "--target side --hidden 3 --iterations 2000",
  },
  lda_column = {
    "notes.csv",
    NOTES,
    script = "lda",
    flags = "--column note --topics 2 --methods vb --min-documents 1 --max-share 1",
  },
  bnn = { "homes.csv", HOMES, flags = "--target price --regression --hidden 3 --iterations 2000" },
  lda = { "texts.txt", TEXTS, flags = "--topics 2 --methods vb --min-documents 1 --max-share 1" },
  mixture = { "homes.csv", HOMES, flags = "--columns area,price --components 2" },
  protein = {
    "family.fasta",
    FAMILY,
    flags = "--hidden 2 --hidden-units binary --iterations 300 --test 0",
  },
  rbm = { "homes.csv", HOMES, flags = "--hidden 2 --bins 2 --iterations 300" },
  recommend = {
    "ratings.csv",
    RATINGS,
    flags = "--columns 1,2,3 --rank 1 --method map --test 0.2",
  },
  regression = { "homes.csv", HOMES, flags = "--formula 'price ~ area + (1 | side)' --draws 25" },
  sparse_regression = { "homes.csv", HOMES, flags = "--target price --draws 100" },
}

-- Runs a script on its case's file, and returns the stem of the paths of its results.
function scripts.run(folder, name, flags)
  local file, text = table.unpack(scripts.cases[name])
  program.write_file(folder .. "/" .. file, text)
  name = scripts.cases[name].script or name
  local script = program.quote(program.absolute("scripts/" .. name .. ".lua"))
  local result =
    program.shell(('"$SGBL" %s %s %s'):format(script, file, flags), { folder = folder })
  assert(result.status == 0, result.stderr)
  return folder .. "/results/" .. name
end

return scripts
