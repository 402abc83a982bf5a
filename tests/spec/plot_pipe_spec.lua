-- The pipe to gnuplot, when things go wrong and when text is strange.
local gnuplot = require("sgbl.plot.gnuplot")
local lfs = require("lfs")
local pictures = require("support.pictures")
local plot = require("sgbl").plot
local program = require("support.program")
local text = require("sgbl.plot.text")

local function names_in(folder)
  local names = {}
  for name in lfs.dir(folder) do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  return names
end

describe("a user's text", function()
  local PIECES =
    { "`echo x`", "@a", "\\", '"', "'", "''", "\\n", "\\042", "7", "%s", "%", "_", "^" }
  for piece in
    ("{ } & &amp; &#x41; < > </text> ; # $data1 END | ! ~ é ∑ \\U+221E a"):gmatch("%S+")
  do
    table.insert(PIECES, piece)
  end

  local function random_text(extra)
    local parts = {}
    for index = 1, math.random(5) do
      parts[index] = math.random(4) == 1 and extra or PIECES[math.random(#PIECES)]
    end
    return table.concat(parts)
  end

  it("reaches gnuplot unchanged", function()
    math.randomseed(4)
    local commands, expected = {}, {}
    for index = 1, 2000 do
      expected[index] = random_text("\n")
      commands[index] = "print " .. text.quote(expected[index])
    end
    local printed = gnuplot.run("test", table.concat(commands, "\n"))
    assert.equal(table.concat(expected, "\n") .. "\n", text.restore(printed))
  end)

  it("reaches it whole in a command of any length", function()
    local script, expected = require("sgbl.plot.script").new(), {}
    for length = 1, 4200, 7 do
      expected[#expected + 1] = ("a"):rep(length % 5) .. ('\\"é'):rep(length // 6)
      script:add("print %s", text.quote(expected[#expected]))
    end
    assert(table.concat(expected, "\n") .. "\n" == gnuplot.run("test", script:text()))
  end)

  it("is drawn as it is, wherever it stands", function()
    math.randomseed(5)
    for _ = 1, 12 do
      local said = {}
      for index = 1, 7 do
        said[index] = random_text("-") .. index
      end
      local svg = pictures.draw("svg", plot.panels, {
        { "lines", { y = { 1, 2 }, label = said[1] }, title = said[2], xlabel = said[3] },
        { "heatmap", { { 1 } }, y = { said[4] }, ylabel = said[5], color_label = said[6] },
      }, { title = said[7] })
      local texts = pictures.texts(svg)
      for _, expected in ipairs(said) do
        assert(texts[expected], expected)
      end
    end
  end)

  it("keeps what gnuplot 6 takes for a symbol's code, in text and in pixels", function()
    local function draw(extension, title)
      return pictures.draw(extension, plot.lines, { 1, 2 }, { title = title, dpi = 50 })
    end
    assert.matches("a\\U+221E", draw("txt", "a\\U+221E"), 1, true)
    assert(draw("png", "\\U+221E") ~= draw("png", "∞"))
  end)

  it("has control characters and broken UTF-8 replaced", function()
    local svg = pictures.draw("svg", plot.lines, { 1, 2 }, { title = "a\0\27[2J\xFFé\u{9B}" })
    assert.truthy(pictures.texts(svg)["a  [2J\u{FFFD}é\u{FFFD}"])
  end)

  it("names the file and nothing else", function()
    local scratch <close> = program.scratch_folder()
    local home = lfs.currentdir()
    assert(lfs.chdir(scratch.path))
    finally(function()
      lfs.chdir(home)
    end)
    math.randomseed(6)
    for _, start in ipairs({ "|", "<", "~", "-", "`", "\n", " ", "'" }) do
      local name = start .. random_text("\n"):gsub("/", "") .. ".svg"
      plot.lines({ 1, 2 }, { file = name })
      assert.same({ name }, names_in("."))
      assert(os.remove(name))
    end
  end)
end)

describe("gnuplot", function()
  local function plot_with(script, message, patience)
    local scratch <close> = program.scratch_folder()
    local usual_program, usual_patience = gnuplot.program, gnuplot.patience
    gnuplot.close()
    gnuplot.program, gnuplot.patience = scratch.path .. "/gnuplot", patience or usual_patience
    if script then
      program.write_file(gnuplot.program, "#!/bin/sh\n" .. script .. "\n")
      assert(os.execute("chmod +x " .. program.quote(gnuplot.program)))
    end
    local file = scratch.path .. "/old.svg"
    program.write_file(file, "old")
    local _, cause = pcall(plot.lines, { 1, 2 }, { file = file })
    gnuplot.program, gnuplot.patience = usual_program, usual_patience
    assert.matches(message, cause)
    assert.equal("old", program.read_file(file))
    plot.lines({ 1, 2 }, { file = file })
    assert.matches("</svg>", program.read_file(file))
  end

  it("is asked for by name when it is missing", function()
    plot_with(nil, "No such file or directory; install gnuplot")
  end)

  it("may die, and the old file stays", function()
    plot_with("echo 'no fonts' >&2; exit 3", "gnuplot exited with status 3: no fonts")
    plot_with("read line; echo '<svg'; kill -KILL $$", "gnuplot was ended by signal 9")
  end)

  it("is given up when it hangs", function()
    plot_with("sleep 100", "gnuplot gave no answer for 0.2 seconds", 0.2)
  end)

  it("has its errors raised, and the next plot works", function()
    assert.error_matches(function()
      gnuplot.run("test", 'set terminal svg\nset multiplot\nplot nonsense(x)\nprint "on"')
    end, "test: gnuplot failed: undefined function: nonsense")
    assert.equal("2\n", gnuplot.run("test", "print 1 + 1"))
  end)

  it("is one process, replaced if it dies between plots", function()
    local function process_id()
      return gnuplot.run("test", 'print system("echo $PPID")'):match("%d+")
    end
    local first = process_id()
    pictures.draw("svg", plot.lines, { 1, 2 })
    assert.equal(first, process_id())
    assert(os.execute("kill -KILL " .. first))
    assert.not_equal(first, process_id())
  end)

  it("does not hold up an interruption", function()
    local scratch <close> = program.scratch_folder()
    program.write_file(scratch.path .. "/slow", "#!/bin/sh\nkill -TERM $PPID\nsleep 100\n")
    local child = program.shell('chmod +x slow; "$SGBL" -e "sgbl.plot.lines({ 1 })"', {
      folder = scratch.path,
      env = { SGBL_GNUPLOT = "./slow" },
    })
    assert.equal(128 + 15, child.status)
  end)
end)

describe("a plot's file", function()
  it("that cannot be written is an error", function()
    local scratch <close> = program.scratch_folder()
    assert.error_matches(function()
      plot.lines({ 1, 2 }, { file = scratch.path .. "/missing/a.png" })
    end, "sgbl.plot.lines: cannot write .*missing/a.png: No such file")
    assert(lfs.link("/dev/full", scratch.path .. "/full.svg", true))
    assert.error_matches(function()
      plot.lines({ 1, 2 }, { file = scratch.path .. "/full.svg" })
    end, "No space left on device")
  end)

  it("may be left out: with no display, the plot is printed as plain text", function()
    local env = { DISPLAY = "", WAYLAND_DISPLAY = "" }
    local child = program.run(
      { "-e", 'sgbl.plot.lines({ 1, 2 }, { title = "up" })' },
      { env = env }
    )
    assert.equal("", child.stderr)
    assert.matches("^ +up\n[ -~\n]*%*%*%*[ -~\n]*$", child.stdout)
    child = program.run({ "-e", 'sgbl.plot.lines({ 1 }, { display = "window" })' }, { env = env })
    assert.matches("a window needs a display", child.stderr)
  end)
end)
