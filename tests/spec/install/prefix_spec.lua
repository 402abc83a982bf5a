local installation = require("support.installation")
local program = require("support.program")

local output, quote = installation.output, program.quote

-- Naming the component leaves alone the install_manifest.txt of a real installation.
local INSTALL = 'cmake --install "$BUILD" --component Unspecified'

describe("an installation that was moved to a path with spaces", function()
  local scratch, prefix, binary, libraries

  setup(function()
    scratch = program.scratch_folder()
    prefix = output(scratch.path, "pwd -P"):gsub("\n", "/new place")
    binary = prefix .. "/bin/sgbl"
    output(scratch.path, ("DESTDIR=$PWD/stage %s --prefix '/first place'"):format(INSTALL))
    output(scratch.path, "mv 'stage/first place' 'new place' && rmdir stage")
    libraries = output(prefix, 'find "$PWD" -name libsgbl.a -printf %h')
  end)

  teardown(function()
    local _ <close> = scratch
  end)

  it("says where its files are, also when it is run through a link", function()
    local folder <close> = program.scratch_folder()
    local help = output(folder.path, ("ln -s %s link && ./link --help"):format(quote(binary)))
    for _, name in ipairs({ "scripts", "examples", "docs", "lua" }) do
      assert.matches((" %s/share/sgbl/%s\n"):format(prefix, name), help, 1, true)
    end
  end)

  it("points to its own script when given that script's path in a checkout", function()
    local function failure(path)
      return program.shell(quote(binary) .. " " .. path, { folder = scratch.path }).stderr
    end
    local hint = ("did you mean %s/share/sgbl/scripts/fig2.lua?"):format(prefix)
    assert.matches(hint, failure("scripts/fig2.lua"), 1, true)
    assert.not_matches("did you mean", failure("scripts/other.lua"))
  end)

  it("has a manual page with every option and variable of --help", function()
    local page = program.read_file(prefix .. "/share/man/man1/sgbl.1"):gsub("\\%-", "-")
    local help = output(prefix, "bin/sgbl --help"):match("^(.*)\nPlain files")
    for _, pattern in ipairs({ " %-%-?%a+", "SGBL_%u+" }) do
      for word in help:gmatch(pattern) do
        assert.matches(word, page, 1, true)
      end
    end
  end)

  it("runs the main job in another folder, and writes only there", function()
    local folder <close> = program.scratch_folder()
    local listing = "find . -printf '%p %T@\\n' | sort"
    local before = output(prefix, listing)
    installation.check_main_job(folder.path, binary, prefix .. "/share/sgbl/scripts/fig2.lua")
    assert.equal(before, output(prefix, listing))
  end)

  it("has everything that its scripts require", function()
    output(prefix, 'for script in share/sgbl/scripts/*.lua; do bin/sgbl "$script" --help; done')
  end)

  it("runs a script that was copied out alone", function()
    local folder <close> = program.scratch_folder()
    output(folder.path, ("cp %s/share/sgbl/scripts/fig2.lua mine.lua"):format(quote(prefix)))
    installation.check_main_job(folder.path, binary, "mine.lua")
  end)

  it("prefers the lib/ beside a script to its own", function()
    local folder <close> = program.scratch_folder()
    output(folder.path, [[mkdir -p my/lib && echo 'return "edited"' >my/lib/flags.lua]])
    program.write_file(folder.path .. "/my/job.lua", 'print((require("lib.flags")))')
    assert.equal("edited\n", output(folder.path, quote(binary) .. " my/job.lua"))
  end)

  it("finds the MPI plug-in from the program", function()
    installation.check_mpi(scratch.path, quote(binary))
  end)

  it("has a module for stock Lua that exports only its opener", function()
    installation.check_module(scratch.path, libraries .. "/lua/5.4")
    assert.equal("luaopen_sgbl\n", output(libraries, "nm -Dj --defined-only lua/5.4/sgbl.so"))
  end)

  it("has a shared library with a SONAME, and without Lua, readline or MPI", function()
    assert.matches("[libsgbl.so.2]", output(libraries, "readelf -d libsgbl.so"), 1, true)
    local loaded = installation.libraries(libraries .. "/libsgbl.so")
    for _, name in ipairs({ "liblua", "libreadline", "libmpi" }) do
      assert.not_matches(name, loaded)
    end
    assert.matches("libreadline", installation.libraries(binary))
  end)

  it("names neither the checkout nor the build in its files for other builds", function()
    output(libraries, '! grep -rF -e "$SOURCE/" -e "$BUILD" -e "first place" cmake pkgconfig')
  end)

  describe("links a program", function()
    local function check_example(folder, path, is_shared)
      local command = ("LD_LIBRARY_PATH=%s ./%s"):format(quote(libraries), path)
      assert.matches("3.667 exactly", output(folder, command))
      assert.equal(is_shared, installation.libraries(folder .. "/" .. path):find("libsgbl") ~= nil)
    end

    -- pkg-config escapes spaces for a shell to read, hence the eval.
    local function compile(folder, command)
      local shell =
        'export PKG_CONFIG_PATH=%s/pkgconfig && cp %s/share/sgbl/examples/*.c . && eval "%s"'
      output(folder, shell:format(quote(libraries), quote(prefix), command))
    end

    it("through pkg-config", function()
      local folder <close> = program.scratch_folder()
      compile(folder.path, "cc custom_model.c $(pkg-config --cflags --libs sgbl) -lm")
      check_example(folder.path, "a.out", true)
    end)

    it("through pkg-config --static", function()
      local folder <close> = program.scratch_folder()
      -- The whole archive, so that a dependency of any part of it shows.
      local archive = "-Wl,--whole-archive -l:libsgbl.a -Wl,--no-whole-archive,--as-needed"
      local flags = "$(pkg-config --static --cflags --libs sgbl)"
      compile(folder.path, ("cc custom_model.c %s %s"):format(archive, flags))
      check_example(folder.path, "a.out", false)
    end)

    it("in C++ that includes every header", function()
      local folder <close> = program.scratch_folder()
      local source = output(prefix .. "/include", "printf '#include <%s>\\n' sgbl/*.h")
        .. "#include <cstdio>\nint main() { std::puts(sgbl_version()); }\n"
      program.write_file(folder.path .. "/all.cpp", source)
      compile(
        folder.path,
        "c++ -std=c++17 -Wall -Werror all.cpp $(pkg-config --cflags --libs sgbl)"
      )
      local command = ("LD_LIBRARY_PATH=%s ./a.out"):format(quote(libraries))
      assert.equal(sgbl.version .. "\n", output(folder.path, command))
    end)

    local function configure(source)
      return ("cmake -S %s -B build -DCMAKE_PREFIX_PATH=%s"):format(quote(source), quote(prefix))
    end

    it("through find_package, in the examples' project", function()
      local folder <close> = program.scratch_folder()
      output(folder.path, configure(prefix .. "/share/sgbl/examples") .. " && cmake --build build")
      check_example(folder.path, "build/custom_model", true)
    end)

    it("through the component static, and offers no other component or version", function()
      local folder <close> = program.scratch_folder()
      program.write_file(
        folder.path .. "/CMakeLists.txt",
        [[cmake_minimum_required(VERSION 3.16)
          project(user C)
          foreach(request IN ITEMS "999" "0.1" "COMPONENTS;other")
            find_package(sgbl ${request} QUIET)
            if(sgbl_FOUND)
              message(FATAL_ERROR "found ${request}")
            endif()
          endforeach()
          find_package(sgbl 1.0 REQUIRED COMPONENTS static)
          add_executable(user "$ENV{SOURCE}/examples/custom_model.c")
          target_link_libraries(user PRIVATE sgbl::static)]]
      )
      output(folder.path, configure(".") .. " && cmake --build build")
      check_example(folder.path, "build/user", false)
    end)
  end)

  it("is removed whole by the manual's command", function()
    local folder <close> = program.scratch_folder()
    local manual = program.read_file("docs/install.md"):gsub("\\\n", "")
    local paths = assert(manual:match("sudo rm %-rf ([^\n]*)"))
    local in_libraries = libraries:sub(#prefix + 2)
    output(folder.path, ("%s --prefix . && rm -rf %s"):format(INSTALL, paths))
    output(folder.path, "rm -rf " .. paths:gsub("lib/", in_libraries .. "/"))
    assert.equal("", output(folder.path, "find . ! -type d"))
  end)
end)

describe("the program in its build tree", function()
  it("says where the checkout's files are", function()
    local checkout = output(".", "pwd -P"):gsub("\n", "")
    assert.matches(checkout .. "/scripts\n", program.run({ "--help" }).stdout, 1, true)
  end)

  it("says that they are missing when it is copied away", function()
    local folder <close> = program.scratch_folder()
    local help = output(folder.path, 'mkdir bin && cp "$SGBL" bin && bin/sgbl --help')
    assert.matches("scripts +not installed", help)
  end)
end)
