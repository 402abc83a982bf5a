local files = require("support.files")
local program = require("support.program")

describe("standard output", function()
  local LOST = "sgbl: cannot write the standard output: "

  for _, code in ipairs({
    "print(1) print(2)",
    "io.write(1)",
    "print(1) os.exit(0)",
    "io.write(1) os.exit(true, true)",
  }) do
    it("that is full is reported once, and fails " .. code, function()
      local result = program.shell('"$SGBL" -e "$CODE" >/dev/full', { env = { CODE = code } })
      assert.same({ 1, LOST .. "No space left on device\n" }, { result.status, result.stderr })
    end)
  end

  it("is reported at once, while the script goes on", function()
    local result = program.shell([["$SGBL" -e 'print(1) io.stderr:write("on")' >&-]])
    assert.same({ 1, LOST .. "Bad file descriptor\non" }, { result.status, result.stderr })
  end)

  it("runs <close> when its reader has gone", function()
    local code = [[
      local _ <close> = setmetatable({}, { __close = function() io.stderr:write("closed") end })
      while true do pcall(print, 1) end]]
    local result =
      program.shell('set -o pipefail; "$SGBL" -e "$CODE" | head -n 1', { env = { CODE = code } })
    assert.same({ status = 141, stdout = "1\n", stderr = "closed" }, result)
  end)
end)

describe("closed standard streams", function()
  it("let no message into a file", function()
    local scratch <close> = files.scratch()
    local code = [[
      local opened = {}
      for number = 1, 3 do opened[number] = assert(io.open("file" .. number, "w")) end
      sgbl.rng() -- logs its seed
      print("lost")]]
    local options = { folder = scratch.folder, env = { CODE = code } }
    local result = program.shell('"$SGBL" -e "$CODE" <&- >&- 2>&-; echo $?; cat file[123]', options)
    assert.same({ "1\n", "" }, { result.stdout, result.stderr })
  end)

  it("do not fail a script that only has notes to give", function()
    local result = program.shell([["$SGBL" -e 'sgbl.rng() print(1)' 2>&-]])
    assert.same({ 0, "1\n" }, { result.status, result.stdout })
  end)
end)

describe("the prompt's history", function()
  local function type_two_lines(scratch, prefix, history)
    local command = ([[script -qec '%s "$SGBL"' /dev/null]]):format(prefix)
    local env = { SGBL_HISTORY = history, SGBL_STARTUP = "", SHELL = "/bin/bash", TERM = "dumb" }
    local options =
      { folder = scratch.folder, env = env, input = "x = 6 * 7\nprint(x) os.exit()\n" }
    local screen = program.shell(command, options).stdout
    assert.matches("42", screen)
    return screen
  end

  it("stays whole on a full disk, even if it is due to be shortened, with one warning", function()
    local scratch <close> = files.scratch()
    local old = ("#1700000000\nprint(1)\n"):rep(11000)
    scratch.write("history", old)
    local screen = type_two_lines(scratch, "ulimit -f 8;", "history")
    assert.equal(1, select(2, screen:gsub("cannot write the history history: File too large", "")))
    assert.is_true(old == program.read_file(scratch.path("history")))
    assert.same({ "history" }, require("sgbl.native.fs").list(scratch.folder))
  end)

  it("is shortened by whole entries", function()
    local scratch <close> = files.scratch()
    local entry = "#1700000000\nx = 1 +\n2\n"
    scratch.write("history", entry:rep(10002))
    type_two_lines(scratch, "", "history")
    local kept = program.read_file(scratch.path("history"))
    assert.is_true(entry:rep(10000) == kept:match("^(.*)#%d+\nx = 6 %* 7\n"))
  end)

  it("in a missing folder is a warning", function()
    local scratch <close> = files.scratch()
    assert.matches(
      "history gone/history: No such file",
      type_two_lines(scratch, "", "gone/history")
    )
  end)
end)
