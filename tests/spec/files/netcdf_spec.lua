-- NetCDF files, as libnetcdf's own ncdump reads them. tests/python has ArviZ read them.
local program = require("support.program")

local function dump(path)
  local result = program.shell("ncdump -p 9,17 " .. program.quote(path))
  assert(result.status == 0, result.stderr)
  return result.stdout
end

local function numbers_of(text, group, name)
  local data = text:match("group: " .. group .. " {.-data:(.-)} // group")
  local numbers = {}
  for word in data:match("\n +" .. name .. " =(.-);"):gmatch("[^%s,]+") do
    numbers[#numbers + 1] = tonumber(word)
  end
  return sgbl.vector(numbers)
end

local function save(path, draws, options)
  sgbl.messages.quietly(sgbl.save, path, draws, options)
  return dump(path)
end

describe("a NetCDF file", function()
  local folder, path
  setup(function()
    folder = program.scratch_folder()
    path = folder.path .. "/fit.nc"
  end)
  teardown(function()
    local _ <close> = folder
  end)

  it("holds the draws, the names of levels, and each row's likelihood", function()
    local y = sgbl.vector({ 0.5, -1, 2 })
    local town = sgbl.vector({ 1, 2, 1 })
    town:set_labels({ names = { "town" }, levels = { town = { "Åre", "a/b" } } })
    local model = sgbl.model({
      parameters = { a = sgbl.real(2) },
      data = { town = town, y = y },
      log_likelihood = function(p, d)
        return sgbl.dist.normal(p.a[d.town], 1):log_pdf(d.y)
      end,
    })
    local draws = sgbl.messages.quietly(sgbl.sample, model, { draws = 5, chains = 2, seed = 1 })
    local text = save(path, draws)
    assert.matches('town = "Åre", "a/b" ;', text, 1, true)
    assert.matches("double a(chain, draw, town)", text, 1, true)
    assert.matches('diverging:dtype = "bool"', text, 1, true)
    local a = numbers_of(text, "posterior", "a"):reshape(10, 2)
    assert.same(draws:matrix():totable(), a:totable())
    assert.same(y:totable(), numbers_of(text, "observed_data", "y"):totable())
    assert.equal(30, #numbers_of(text, "posterior_predictive", "y"))
    local residuals = a:columns({ 1, 2, 1 }) - sgbl.matrix({ y })
    local expected = -0.5 * residuals:emul(residuals) - 0.5 * math.log(2 * math.pi)
    local written = numbers_of(text, "log_likelihood", "y"):reshape(10, 3)
    assert.is_true((written - expected):abs():max() < 1e-12)
    assert.is_nil(save(path, draws, { pointwise = false }):find("log_likelihood"))
  end)

  it("takes any names, and chains of unequal length", function()
    local names = { "draw", "x/y", "x_y", "m[1,1]", "m[2,2]", " " }
    local chains = { sgbl.rng(1):normal(4, 6), sgbl.rng(2):normal(6, 6) }
    local text = save(path, sgbl.draws(chains, { names = names }))
    assert.matches("draw = 4 ;", text, 1, true)
    local first = numbers_of(text, "posterior", "draw_2"):slice(1, 4)
    assert.same(chains[1]:column(1):totable(), first:totable())
    assert.equal(6, select(2, text:gsub("\tdouble [^\n]*%(chain, draw%)", "")))
  end)

  it("refuses what is no draws, and leaves the old file", function()
    sgbl.fs.write(path, "old")
    assert.error_matches(function()
      sgbl.save(path, sgbl.eye(2))
    end, "expected sgbl.Draws")
    assert.error_matches(function()
      sgbl.save(path, sgbl.draws({ sgbl.rng(1):normal(4, 1) }), { pointwise = true })
    end, "model")
    assert.equal("old", program.read_file(path))
  end)
end)
