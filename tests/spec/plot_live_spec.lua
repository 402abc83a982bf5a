local pictures = require("support.pictures")
local plot = require("sgbl").plot
local program = require("support.program")

describe("sgbl.plot.live", function()
  it("has every point in its file after each add, with interval = 0", function()
    local scratch <close> = program.scratch_folder()
    local file, x, y = scratch.path .. "/live.svg", {}, {}
    local live <close> = plot.live({ file = file, interval = 0 })
    for step = 1, 3 do
      x[step], y[step] = 10 * step, 1 / step
      live:add(x[step], y[step])
      assert.equal(pictures.draw("svg", plot.lines, { x = x, y = y }), program.read_file(file))
    end
  end)

  it("skips drawings until it is closed, even by an error", function()
    local scratch <close> = program.scratch_folder()
    local file = scratch.path .. "/live.svg"
    assert.error_matches(function()
      local live <close> = plot.live({ file = file, interval = 1e6 })
      live:add(1, { train = 3 })
      live:add(2, { train = 2, test = 4 })
      assert.is_nil(pictures.texts(program.read_file(file)).test)
      assert.equal("sgbl.LivePlot(2 curves, 3 points)", tostring(live))
      error("diverged")
    end, "diverged")
    local all = { { y = { 3, 2 }, label = "train" }, { x = { 2 }, y = { 4 }, label = "test" } }
    assert.equal(pictures.draw("svg", plot.lines, all), program.read_file(file))
  end)

  it("finds a bad path at once, and refuses bad values whole", function()
    local scratch <close> = program.scratch_folder()
    assert.error_matches(function()
      plot.live({ file = scratch.path .. "/missing/live.svg" })
    end, "sgbl.plot.live: cannot write")
    local live = plot.live({ file = scratch.path .. "/live.svg" })
    assert.error_matches(function()
      live:add(1, { a = 1, b = "2" })
    end, 'a number as the value of "b"')
    live:close()
    assert.error_matches(function()
      live:add(1, 1)
    end, "the plot is closed")
    assert.equal("sgbl.LivePlot(0 curves, 0 points, closed)", tostring(live))
  end)

  it("returns the cursor to its line after each drawing in a terminal", function()
    local code =
      'local live = sgbl.plot.live({ interval = 0, display = "terminal" }) live:add(1, 1)'
    local child =
      program.shell([[script --quiet --return --command '"$SGBL" -e "$CODE"' /dev/null]], {
        env = { CODE = code, TERM = "xterm" },
      })
    local drawings = 0
    for picture, up in child.stdout:gmatch("(.-)\27%[(%d+)A") do
      drawings = drawings + 1
      assert.equal(tonumber(up), select(2, picture:gsub("[\n\f\v]", "")))
    end
    assert.equal(2, drawings)
  end)

  it("prints only its last picture when stdout is no terminal", function()
    local live = program.run({ "-" }, {
      input = [[
        local live <close> = sgbl.plot.live({ display = "terminal", interval = 0 })
        for step = 1, 3 do live:add(step, step * step) end]],
    })
    local once = program.run({ "-e", 'sgbl.plot.lines({ 1, 4, 9 }, { display = "terminal" })' })
    assert.matches("%*", once.stdout)
    assert.equal(once.stdout, live.stdout)
  end)
end)
