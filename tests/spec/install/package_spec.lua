local installation = require("support.installation")
local program = require("support.program")

local output = installation.output

describe("the Debian package, unpacked", function()
  local scratch, usr

  setup(function()
    scratch = program.scratch_folder()
    usr = scratch.path .. "/root/usr"
    output(scratch.path, 'umask 077 && cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD"')
    output(scratch.path, ("dpkg-deb --extract sgbl_%s_*.deb root"):format(sgbl.version))
  end)

  teardown(function()
    local _ <close> = scratch
  end)

  it("depends on what its binaries and scripts need", function()
    local depends = output(scratch.path, "dpkg-deb --field *.deb Depends")
    local needed = { "libopenblas", "liblua5.4", "libreadline", "gnuplot", "lua-argparse" }
    for _, name in ipairs(needed) do
      assert.matches(name, depends, 1, true)
    end
  end)

  it("belongs to root and is readable by all, whatever the umask", function()
    for line in output(scratch.path, "dpkg-deb --contents *.deb"):gmatch("[^\n]+") do
      assert.is_truthy(line:find("^.rw.r%-.r%-. root/root") or line:find("^l"), line)
    end
  end)

  it("states its licenses and has its manual", function()
    local copyright = program.read_file(usr .. "/share/doc/sgbl/copyright")
    for _, words in ipairs({ "MIT License", "Readline", "GPL-3", "D. E. Shaw Research" }) do
      assert.matches(words, copyright, 1, true)
    end
    output(usr, "test -f share/doc/sgbl/manual/install.md && gzip -t share/man/man1/sgbl.1.gz")
  end)

  it("runs the main job and an MPI job", function()
    local folder <close> = program.scratch_folder()
    local binary = usr .. "/bin/sgbl"
    installation.check_main_job(folder.path, binary, usr .. "/share/sgbl/scripts/fig2.lua")
    installation.check_mpi(folder.path, program.quote(binary))
  end)

  it("has the module where lua5.4 looks", function()
    local modules = output(usr, "find . -name sgbl.so -printf /usr/%P"):match("^(.*)/")
    local searched = output(usr, "lua5.4 -E -e 'io.write(\";\", package.cpath)'")
    assert.matches(";" .. modules .. "/?.so", searched, 1, true)
    installation.check_module(scratch.path, scratch.path .. "/root" .. modules)
  end)
end)
