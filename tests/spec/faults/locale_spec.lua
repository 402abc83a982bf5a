local files = require("support.files")
local fs = require("sgbl.native.fs")
local program = require("support.program")

-- Turkish has a decimal comma too, and another lower case for I. Its old encoding also makes
-- letters of bytes that UTF-8 uses.
local LOCALES = { "de_DE.UTF-8", "tr_TR.ISO-8859-9" }

-- Writes every format and reads it back, prints, fails, and resumes a checkpoint that was written
-- in the C locale. All that it says goes to the file "said".
local JOB = ([[
  package.path = %q .. package.path
  local sgbl, said = require("sgbl"), assert(io.open("said", "w"))
  local function say(...)
    for _, value in ipairs({ ... }) do said:write(tostring(value), "\n") end
  end
  local writers = require("support.writers")
  for _, name in ipairs(require("sgbl.base.sorted_keys")(writers)) do
    writers[name](name)
    if not name:find("%%.[ps][ndv][gf]$") then
      sgbl.save(name .. ".again.npz", sgbl.load(name))
    end
  end
  local write = require("sgbl.native.fs").write_atomically
  write("upper.mtx", "%%%%MatrixMarket MATRIX ARRAY REAL GENERAL\n1 1\n0.5\n")
  write("rated.csv", "RATING,ITEM,USER\n2.5,7,1\n")
  say(sgbl.load("upper.mtx"), sgbl.load("rated.csv", { format = "ratings" }))
  say(sgbl.sequences.encode({ "Ii" }, { alphabet = "protein" }), sgbl.rng(1):normal(2, 2))
  say(select(2, pcall(sgbl.zeros, 0.5)), select(2, pcall(sgbl.ones(2).quantile, sgbl.ones(2), 1.5)))
  say(0.5, ("%%g"):format(0.5), tonumber("0,5") or "no number", ("I"):lower(), "a" < "B")

  local model = sgbl.models.logistic_regression({ X = { { 0.5 }, { -1.5 } }, y = { 1, 0 } })
  local draws = sgbl.sample(model, {
    method = "mala",
    step_size = 0.25,
    warmup = 5,
    draws = 20,
    checkpoint = "../run.npz",
    seed = 1,
  })
  say(draws:summary(), table.unpack(draws.warnings))
  said:close()
]]):format(program.absolute("tests") .. "/?.lua;")

-- Each host first proves that the locale exists.
local SET_LOCALE = [[assert(os.setlocale("") == os.getenv("LC_ALL"))]]
local HOSTS = {
  program = '"$SGBL" ../job.lua',
  ["program, after os.setlocale"] = '"$SGBL" -e "$SET_LOCALE" ../job.lua',
  prompt = [[echo 'dofile("../job.lua") os.exit()' | script -qec '"$SGBL"' /dev/null]],
  ["lua5.4, after os.setlocale"] = 'lua5.4 -e "$SET_LOCALE" ../job.lua',
}

describe("a locale", function()
  local scratch, expected

  local function shell(command, locale, run)
    local env = { LC_ALL = locale, LOCPATH = scratch.folder, SET_LOCALE = SET_LOCALE }
    env.SGBL_HISTORY, env.SGBL_STARTUP, env.TERM, env.SHELL = "", "", "dumb", "/bin/sh"
    local prelude = "rm -rf out; mkdir out; cd out; "
    local result = (run or program.shell)(
      prelude .. command,
      { folder = scratch.folder, env = env }
    )
    assert.equal(0, result.status, result.stdout .. result.stderr)
    return result
  end

  local function written()
    local contents = {}
    for _, name in ipairs(fs.list(scratch.path("out"))) do
      contents[name] = program.read_file(scratch.path("out/" .. name))
    end
    contents["a.pdf"] = contents["a.pdf"] and contents["a.pdf"]:gsub("/CreationDate %b()", "")
    return contents
  end

  local function assert_written(wanted)
    local contents = written()
    assert.equal(wanted.said, contents.said)
    for name, bytes in pairs(wanted) do
      assert.is_true(bytes == contents[name], name)
    end
  end

  setup(function()
    scratch = files.scratch()
    scratch.write("job.lua", JOB)
    for _, locale in ipairs(LOCALES) do
      local language, encoding = locale:match("(.*)%.(.*)")
      shell(("localedef -i %s -f %s ../%s"):format(language, encoding, locale), "C")
      assert.equal(",\n", shell("locale decimal_point", locale).stdout)
    end
    shell(HOSTS.program, "C")
    expected = written()
  end)

  teardown(function()
    scratch:remove()
  end)

  for _, locale in ipairs(LOCALES) do
    for host, command in pairs(HOSTS) do
      it(("changes nothing: %s in the %s"):format(locale, host), function()
        shell(command, locale, host:find("^lua") and program.stock_shell)
        assert_written(expected)
      end)
    end

    it(("changes nothing: %s in a C program"):format(locale), function()
      local host = program.quote(program.path:gsub("[^/]*$", "tests/locale_test"))
      assert.matches("the decimal mark is ,", shell(host, locale).stdout)
    end)
  end
end)
