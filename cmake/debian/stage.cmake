# CPack runs this on the installed files, to add what Debian's policy asks of a package.
set(share "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share")
set(documents "${share}/doc/sgbl")

file(READ "${share}/sgbl/LICENSE" license)
file(READ "${share}/sgbl/NOTICE" notice)
string(REPLACE "in the file LICENSE" "above" notice "${notice}")
file(WRITE "${documents}/copyright" "${license}\n${notice}\n"
     "The GNU General Public License is in /usr/share/common-licenses/GPL-3.\n")

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${documents}/changelog"
     "sgbl (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Release ${CPACK_PACKAGE_VERSION}.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
file(CREATE_LINK ../../sgbl/docs "${documents}/manual" SYMBOLIC)
file(WRITE "${share}/lintian/overrides/sgbl" [[
# One package holds the program, the library and its headers.
sgbl: package-name-doesnt-match-sonames
sgbl: link-to-shared-library-in-wrong-package
# It is made for one architecture, by CPack, which writes these scripts.
sgbl: pkg-config-unavailable-for-cross-compilation
sgbl: maintscript-calls-ldconfig
]])

file(GLOB manual_pages "${share}/man/man1/*.1")
execute_process(COMMAND gzip -9 --no-name "${documents}/changelog" ${manual_pages}
                COMMAND_ERROR_IS_FATAL ANY)
# Some files and folders would otherwise have the permissions that the packager's umask leaves.
execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
                COMMAND_ERROR_IS_FATAL ANY)
