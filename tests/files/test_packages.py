import re
import zipfile

import pytest

from etl_audit.files import package_xml, packages
from etl_audit.files.packages import PACKAGE_SCHEMA, read_package_files
from etl_audit.files.task_types import task_type_name

NAMESPACE = 'xmlns:DTS="www.microsoft.com/SqlServer/Dts"'


def guid(number):
    return f"abcdef00-0000-4000-8000-{number:012}"


def braced(number):
    return f"{{{guid(number).upper()}}}"


def modern(name, number, kind="Microsoft.Package", inside="", more=""):
    return (
        f'<DTS:Executable {NAMESPACE} DTS:refId="ref{number}" DTS:ObjectName="{name}" '
        f'DTS:DTSID="{braced(number)}" DTS:ExecutableType="{kind}" {more}>{inside}</DTS:Executable>'
    )


def properties(**values):
    return "".join(f'<DTS:Property DTS:Name="{name}">{text}</DTS:Property>' for name, text in values.items())


def old(name, number, kind, inside="", **more):
    values = properties(ObjectName=name, DTSID=braced(number), **more)
    return f'<DTS:Executable {NAMESPACE} DTS:ExecutableType="{kind}">{inside}{values}</DTS:Executable>'


def wrap(tag, *inside):
    return f"<DTS:{tag}>{''.join(inside)}</DTS:{tag}>"


def call(tag, value):
    return wrap("ObjectData", f"<ExecutePackageTask><{tag}>{value}</{tag}></ExecutePackageTask>")


def caller(inside, connections=""):
    return modern(
        "Main", 1, inside=connections + wrap("Executables", modern("Run", 2, "ExecutePackageTask", inside))
    )


MODERN = modern(
    "Main", 1,
    inside=wrap(
        "Executables",
        modern("Copy", 2, "Microsoft.Pipeline"),
        modern(
            "Box", 3, "STOCK:SEQUENCE",
            wrap("Executables", modern("Run", 4, "ExecutePackageTask", call("PackageName", "kid.dtsx"))),
            'DTS:Disabled="True"',
        ),
    )
    + wrap("PrecedenceConstraints", '<DTS:PrecedenceConstraint DTS:From="ref2" DTS:To="ref3"/>')
    + '<DTS:EventHandlers><DTS:EventHandler DTS:EventName="OnError">'
    + wrap("Executables", modern("Note", 5, "Microsoft.ExecuteSQLTask"))
    + "</DTS:EventHandler></DTS:EventHandlers>",
)  # fmt: skip
OLD = old(
    "Main", 1, "MSDTS.Package.1",
    wrap(
        "ConnectionManager",
        properties(DTSID=braced(9), CreationName="FILE"),
        wrap("ObjectData", wrap("ConnectionManager", properties(ConnectionString="D:\\ssis\\kid.dtsx"))),
    )
    + old("Copy", 2, "DTS.Pipeline.1", Disabled=0)
    + old(
        "Box", 3, "STOCK:SEQUENCE",
        old("Run", 4, "STOCK:ExecutePackageTask", call("Connection", braced(9))), Disabled=-1,
    )
    + wrap(
        "PrecedenceConstraint",
        f'<DTS:Executable IDREF="{braced(3)}" DTS:IsFrom="0"/>'
        f'<DTS:Executable IDREF="{braced(2)}" DTS:IsFrom="-1"/>',
    )
    + wrap(
        "EventHandler",
        properties(EventName="OnError"),
        old("Note", 5, "Microsoft.SqlServer.Dts.Tasks.ExecuteSQLTask.ExecuteSQLTask, Microsoft, Version=9.0"),
    ),
)  # fmt: skip
MANIFEST = (
    '<S:Project xmlns:S="www.microsoft.com/SqlServer/SSIS"><S:Properties>'
    '<S:Property S:Name="Name">Sales</S:Property></S:Properties></S:Project>'
)
ENCRYPTED = '<EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#"><CipherData/></EncryptedData>'


@pytest.fixture
def save(tmp_path):
    def save(name, content, method=zipfile.ZIP_DEFLATED):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", method) as archive:
                for entry, text in content.items():
                    archive.writestr(entry, text)
        else:
            path.write_text(content, encoding="utf-8-sig")
        return path

    return save


def columns(files, *names):
    return [tuple(row.values()) for row in read_package_files(files, {}).select(names).to_pylist()]


def reasons(file):
    passed_over = {}
    assert not len(read_package_files([file], passed_over))
    return " ".join(passed_over.values())


@pytest.mark.parametrize("content", [MODERN, OLD], ids=["2014", "2005"])
def test_every_format_gives_the_same_rows(save, content):
    files = [save("first.dtsx", content)]
    assert set(columns(files, *PACKAGE_SCHEMA.names[:4])) == {("Main", guid(1), None, "first")}
    assert columns(files, *PACKAGE_SCHEMA.names[4:-3]) == [
        (None,) * 9,
        ("Copy", guid(2), "Data Flow", "Package\\Copy", None, False, False, None, []),
        ("Box", guid(3), "Sequence", "Package\\Box", None, False, True, None, [guid(2)]),
        ("Run", guid(4), "Execute Package", "Package\\Box\\Run", guid(3), False, True, "kid", []),
        ("Note", guid(5), "Execute SQL", "Package.EventHandlers[OnError]\\Note", None, True, False, None, []),
    ]


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        ("SSIS.Pipeline.3", "Data Flow"),
        ("SSIS.ExecutePackageTask.2", "Execute Package"),
        ("STOCK:FORLOOP", "For Loop"),
        ("STOCK:FOREACHLOOP", "Foreach Loop"),
        ("Microsoft.SqlServer.Dts.Tasks.ScriptTask.ScriptTask, Microsoft.SqlServer.ScriptTask", "Script"),
        ("Microsoft.ExecuteProcess", "Execute Process"),
        ("Vendor.SecureCopyTask", "Secure Copy"),
        ("", "Unknown"),
    ],
)
def test_task_types(saved, name):
    assert task_type_name(saved) == name


def test_a_package_in_a_file_and_a_project_appears_once(save):
    files = [
        save("Load Sales.dtsx", modern("Load", 1, inside=modern("New", 2), more='DTS:VersionBuild="10"')),
        save("a.ispac", {"@Project.manifest": MANIFEST, "Load%20Sales.dtsx": modern("Load", 1)}),
        save("copy.dtsx", modern("Copy", 1)),
    ]
    assert columns(files, "package_name", "project", "file_name", "task_name") == [
        ("Copy", None, "copy", None),
        ("Load", "Sales", "Load Sales", None),
        ("Load", "Sales", "Load Sales", "New"),
    ]
    assert read_package_files(files[::-1], {}) == read_package_files(files, {})
    assert columns(files[1:2], "file_name") == [("Load Sales",)]


def test_a_child_is_named_as_it_logs_and_the_file_beside_the_caller_wins(save):
    files = [
        save("uk/main.dtsx", caller(call("PackageName", "KID.dtsx"))),
        save("uk/Kid.dtsx", modern("A", 7)),
        save("sg/Kid.dtsx", modern("B", 8)),
    ]
    assert columns(files, "child_package")[-1] == ("A",)


def test_a_child_chosen_at_run_time_is_unknown(save):
    expression = '<DTS:PropertyExpression DTS:Name="PackageName">@[User::Next]</DTS:PropertyExpression>'
    files = [save("main.dtsx", caller(expression + call("PackageName", "kid.dtsx")))]
    assert columns(files, "child_package")[-1] == (None,)


@pytest.mark.parametrize("kind", ["OLEDB", "FILE"])
def test_connection_strings_are_not_returned(save, kind):
    connection = (
        f'<DTS:ConnectionManager DTS:ObjectName="db" DTS:CreationName="{kind}"><DTS:ObjectData>'
        '<DTS:ConnectionManager DTS:ConnectionString="Password=hunter2"/>'
        "</DTS:ObjectData></DTS:ConnectionManager>"
    )
    table = read_package_files([save("main.dtsx", caller(call("Connection", "db"), connection))], {})
    assert len(table) == 2
    assert "hunter2" not in str(table.to_pylist())


def test_no_files_give_an_empty_table():
    assert read_package_files([], {}) == PACKAGE_SCHEMA.empty_table()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.dtsx", ENCRYPTED, "is encrypted"),
        ("a.dtsx", modern("A", 1, inside=ENCRYPTED), "is encrypted"),
        ("a.dtsx", modern("A", 1, more='DTS:ProtectionLevel="4"'), "is encrypted"),
        ("a.ispac", {"@Project.manifest": ENCRYPTED}, "is encrypted"),
        ("a.dtsx", "", "not well-formed XML"),
        ("a.dtsx", MODERN[:-9], "not well-formed XML"),
        ("a.dtsx", "<html/>", "not an SSIS package"),
        ("a.dtsx", MODERN.replace(braced(2), "x"), "no valid DTSID"),
        ("a.dtsx", '<!DOCTYPE a [<!ENTITY e "x">]>' + modern("&e;", 1), "DOCTYPE"),
        ("a.dtsx", '<!DOCTYPE a SYSTEM "other.dtd">' + MODERN, "DOCTYPE"),
        ("a.dtsx", modern("A", 1, inside="<a>" * 200 + "</a>" * 200), "200 levels"),
        ("a.dtsx", modern("A" * 2001, 1), "2,000 characters"),
        ("a.ispac", "PK and no more", "zip is broken"),
        ("a.ispac", {"notes.txt": ""}, "no SSIS project"),
    ],
    ids=range(14),
)
def test_bad_files_are_passed_over(save, name, content, cause):
    assert re.search(f"{name}.*{cause}", reasons(save(name, content)))


def test_a_zip_method_without_a_memory_bound_is_passed_over(save):
    assert re.search(
        "method that SSIS does not use", reasons(save("a.ispac", {"a.dtsx": MODERN}, zipfile.ZIP_BZIP2))
    )


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (package_xml, "MAX_XML_BYTES"),
        (package_xml, "MAX_TAG_BYTES"),
        (package_xml, "MAX_ELEMENTS"),
        (package_xml, "MAX_KEPT_ELEMENTS"),
        (packages, "MAX_PROJECT_BYTES"),
        (packages, "MAX_PROJECT_PACKAGES"),
        (packages, "MAX_PROJECT_TASKS"),
    ],
)
def test_limits(save, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    assert re.search("over the limit", reasons(save("a.ispac", {"a.dtsx": MODERN, "b.dtsx": OLD})))
