from support.ssis import Log


def test_a_failed_source_fails_the_night_but_not_the_report(ssis_project):
    project = ssis_project(Log().package("Load", 0, 5).table)
    project.sources["gone"] = {"kind": "sysssislog", "files": "*.log", "timezone": "UTC"}
    result = project.run("nightly")
    assert result.code == 1
    assert "Source gone: No file matches" in result.err
    assert "Findings: " in result.out
    assert (project.folder / "report.html").exists()
