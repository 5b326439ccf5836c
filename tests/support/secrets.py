"""Messages that hold a secret, and messages that only look so. All are made up."""

import re

# Each part of a secret starts with these letters, so that a leak of any part shows.
LEAK = re.compile("zq", re.IGNORECASE)
WORDS = ("Zq7xK2", "zqplain", "Zq!9#zq$%", "zq/+Zq==", "Zq@zq:zq", "zq-Zq_1.zq")
PHRASES = (*WORDS, "Zq one zq two", "zq;Zq, zq. zq", "Zq -zq /zq=zq", "Zq is zq)", "zqé zqß")

# X is a secret without spaces.
BARE = r"""
powershell -File a.ps1 -Password X
-Password X
-SftpPassword X
-ApiKey X
-PortalPassword X
-Password:X
--password=X
--client-secret X
--account-key X
-pw X
-P X
-PX
/P X
/De X
/DECRYPT X
/Par "$Project::DbPassword(String)";X
/Par "\"$Package::Opaque\"";X
/SET \Package.Variables[User::FtpPassword].Properties[Value];X
/SET \Package.Connections[My DW].Properties[ConnectionString];X
\Package.Variables[User::FtpPassword].Value;X
pmcmd startworkflow -sv IS -d Dom -u admin -p X -f SILOS wf_load
pmrep connect -r Rep -n admin -x X
mysql -uetl -pX dw
7z x a.zip -pX
net use Z: \\a\b X /user:u
net use \\a\b /user:CORP\u X
gpg --batch --passphrase X -d a.gpg
/DestKey:X
AzCopy /Source:C:\out /SourceKey:X /S
curl -u etl:X host
sqlplus -s scott/X @load.sql
bcp dw.dbo.t in t.dat -U etl -P X -c
Authorization: Bearer X
Authorization: Basic X
Bearer X
x-api-key: X
Ocp-Apim-Subscription-Key: X
?code=X
https://f.example.net/api/run?name=a&code=X
https://example.net/a#access=X
example.net/run?opaque=X
https://hooks.slack.com/services/T01/B02/X
https://corp.webhook.office.com/webhookb2/X
https://discord.com/api/webhooks/1/X
sftp://etl:X@host/file
aws_secret_access_key=X
aws_secret_access_key = X
PGPASSWORD=X
DB_PASS=X
AccountKey=X;EndpointSuffix=core.windows.net
Server=a;Pwd=X;Uid=b
Kennwort=X
password: X
jdbc:oracle:thin:u/X@db
scott/X@ORCL
CREATE USER a IDENTIFIED BY X
<Password>X</Password>
C:\Windows\system32>upload.bat prod X
shell command: /infa/bin/get_file prod X
running command [push], with value [sh push.sh X]
echo X | gpg --passphrase-fd 0
net user etl X /domain
rar a -hpX out.rar
lftp -u etl,X host
.LOGON td/etl,X
connect to DW user etl using X
username=etl&password=X&client_id=a
Cookie: a=1; b=X
with url: /services/T01/Zq0a1b2c3d4
https://example.net/trigger/with/key/X
SqlPackage /a:Import /tp:X
fs.azure.account.key.lake.dfs.core.windows.net=X
ksh /infa/ftp.ksh host X
credentials (etl, X)
D:\etl>net use Z: \\a\b  X /user:u
net  use  Z:  \\a\b   X  /user:u
D:\etl>"C:\Program Files\up.exe"  etl prod X
D:\etl>upload.exe   user=etl  "a  b"  X -v
sqlplus  -s  scott/X  @load.sql
echo  X  | gpg -d
Ran it. + /infa/up.sh etl X
Max retries exceeded with url: /services/T01/B02/X (Caused by ProxyError)
Max retries exceeded with url: /X
"POST /hooks/X HTTP/1.1" 404
Retrying after a timeout: /webhookb2/a@b/IncomingWebhook/X/c
Retrying after a timeout: /api/webhooks/12/X
Retrying after a timeout: /services/T01/B02/X
https://h/odata?$filter=Day eq 3&appid=X
https://h/odata?q=new york, ny&$top=1&n=a b&appid=X
https://h/Daily Sales(1)?$filter=At eq 'a: b' and (n gt 1)&appid=X
with url: /odata?$filter=Day eq 3&appid=X
Command '['up.exe etl X']'
Pr0dPassword: X
""".strip().splitlines()

# X is any secret.
QUOTED = r"""
-Password "X"
-Password 'X'
--passphrase "X"
-p"X"
/De "X"
/Par "\"$Project::DbPassword(String)\"";"\"X\""
/SET "\Package.Variables[User::Pw].Value";"X"
net use Z: \\a\b "X" /user:u
{"client_secret":"X","scope":"a"}
{\"client_secret\":\"X\"}
{'password': 'X'}
['mysql', '-p', 'X']
PWD={X};
Password="X";
Password=""X""
<add key="DbPassword" value="X"/>
<DTS:Password DTS:Name="Password">X</DTS:Password>
ConvertTo-SecureString 'X' -AsPlainText
OPENROWSET('p','srv';'sa';'X','SELECT 1')
EXEC sp_addlinkedsrvlogin 'srv', 'false', NULL, 'sa', 'X'
EXEC dbo.Connect 'X'
EXEC('ALTER LOGIN a WITH PASSWORD = N''X''')
INSERT INTO dbo.Keys (a, b) VALUES (1, N'X')
update t set a = 'it''s', b = 'X' where c like 'X'
CREATE ROLE a PASSWORD 'X'
scott/"X"@ORCL
User::FtpPassword has value "X"
Use override value [X] for mapping parameter:[$$P]
{"passwords": ["X", "X"]}
[parameters: {'v': 'X'}]
UPDATE dbo.[User Keys] SET k = 'X'
sp_addlogin 'etl', 'X'
BEGIN pkg.login('etl', 'X'); END;
Process 'enc.exe' with arguments 'a.csv X'
{&quot;apiKey&quot;:&quot;X&quot;}
private_key: -----BEGIN PRIVATE KEY----- X -----END PRIVATE KEY-----
Executing the query "EXEC p 'X'" failed with the following error: "Timeout".
Executing the query "/* don't */ EXEC p '{"a": "X"}', 'X'" failed with the following error: "Timeout".
Executing the query "INSERT INTO t VALUES ('a', 'X..." failed with the following error: "Timeout".
Fehler beim Ausführen der Abfrage 'EXEC p 'X'': 'Zeit abgelaufen'. Mögliche Ursachen: keine.
Échec de l'exécution de la requête « EXEC p 'X' » avec l'erreur suivante : « Délai ».
Unclosed quotation mark after the character string 'X'.
In Executing "C:\bin\up load.exe" "prod "X" X" at "", The process exit code was "2" while the expected was "0".
Beim Ausführen von "up.exe" "X" in "D:\" war der Prozessexitcode "2", erwartet wurde "0".
Lors de l'exécution de « up.exe » « X » à « », le code de sortie du processus était « 2 » au lieu de « 0 ».
Bij het uitvoeren van "up.exe" "X" op "" was de afsluitcode van het proces "2" in plaats van "0".
The corresponding line is 'Send-File host "X"'. Correct the script and reschedule the job.
At line:1 char:1  + Send-File host 'X'  + ~~~~~~~~~
Error executing shell command [/opt/infa/push.sh prod "X"]
Command '['upload', 'X']' returned non-zero exit status 1
Command '['up.exe', 'etl', 'X']' timed out after 60 seconds
Command '('up.exe', "it's", PosixPath('a]'), 3, 'X', 'X')' died with SIGKILL
CompletedProcess(args=['C:\\Program Files\\up.exe', '-p', 'X', 'X'], returncode=1)
subprocess.run(["up.exe", "etl", "X"], check=True)
https://h/odata?$filter=Day eq 3 and Owner eq 'X'
Executing the query "EXEC dbo.SetKey "X"" failed with the following error: "Timeout".
Executing the query "EXEC p @a="X", @b = 'X'" failed with the following error: "Timeout".
Executing the query "INSERT INTO t VALUES (1, "X")" failed with the following error: "Timeout".
EXEC dbo.SetKey 1, 'X', @b = "X", N'X'
"ALTER USER etl IDENTIFIED BY "X"" failed
Execution failed on sql 'SELECT a || ': b' FROM t WHERE k = 'X' AND j = 'X'': Timeout.
在执行“up.exe”“etl X”(位于“D:\etl”)时，进程退出代码为“1”，但应为“0”。
在执行“up”“etl X”(位于“”)时，进程退出代码为“1”，但应为“0”。
「up.exe」「etl X」の実行中にプロセス終了コード「1」が返されました。予期されていたコードは「0」です。
При выполнении "up" "etl X" в "" код завершения процесса равен "1", хотя ожидался "0".
""".strip().splitlines()

# The log cut these off, and the released code half masked the last ones.
ENDINGS = r"""
In Executing "up.exe" "prod X
Executing the query "INSERT INTO t VALUES ('a', 'X
SELECT a FROM t WHERE b = 'X
Command '['up.exe', 'etl', 'X
在执行“up.exe”“etl X
exec dbo.SetKey "X
-Password "X
{"client_secret":"X
ftp://etl:X
jdbc:oracle:thin:u/X
Server=a;Password=X
powershell -File a.ps1 -P*** X
-P*** "X"
Password=***;X;Server=a
password=***X and X'
""".strip().splitlines()

CAUSE = "Invalid object name 'dbo.Stage'."


def secret_messages():
    """Each holds a secret. All but those that are cut off also hold CAUSE."""
    forms = [(form, WORDS) for form in BARE] + [(form, PHRASES) for form in QUOTED]
    frames = ("{} failed: " + CAUSE, CAUSE + " Tried {}", "Tried\n{}\n" + CAUSE, "Step 1  {}  " + CAUSE)
    for form, secrets in forms:
        for secret in secrets:
            yield from (frame.format(re.sub(r"X(?![A-Z])", secret, form)) for frame in frames)
    for form in ENDINGS:
        yield from (f"{CAUSE} {form.replace('X', secret)}" for secret in WORDS[:3])


HARMLESS = r"""
"Load - Products" wrote 5 rows.
"Load -Products" wrote 5 rows.
Copy:Information: "Get Password 'a'" wrote 5 rows.
The component "Load -Products" (33) spent 7 milliseconds in Validate.
Rows were provided to a data flow component as input. :  : 12 : Output : 33 : Get Token : 112 : Input : 500
Package execution on IS Server failed. Execution ID: 42, Execution Status:4.
Loading system=UK; region=EMEA
"UPDATE Users SET ResetToken = NULL" failed: the transaction was deadlocked on lock resources.
"DELETE FROM dbo.X" failed: Invalid object name 'dbo.X'.
Login failed for user 'x'. Reason: Password did not match that for the login provided.
Unexpected token: EndObject at line 3
Unexpected token '<' in JSON
Expected <token> but found the end of the file
The password is not valid.
The password for 'sa' has expired.
ORA-01017: invalid username/password; logon denied
ORA-28001: the password has expired
FATAL: password authentication failed for user "etl"
Access denied for user 'etl'@'db' (using password: YES)
Failed to get token: connection refused
Failed to decrypt protected XML node "DTS:Password" with error 0x8009000B "Key not valid for use in specified state.".
The SELECT permission was denied on the object 'Orders', database 'DW', schema 'dbo'.
The EXECUTE permission was denied on the object 'p', database 'DW', schema 'dbo'.
Failed to execute package 'Load Sales'.
Cannot insert the value NULL into column 'Id', table 'DW.dbo.T'; column does not allow nulls. INSERT fails.
Violation of PRIMARY KEY constraint 'PK__T__3214EC07A1B2C3D4'. The duplicate key value is (1, 7).
No match for AccountKey=1042, CustomerKey=7
Failed at 01/02/2026: key (1, 7) is in C:/data/x
Could not find \\files\in\sales 2026-07-01.csv or /data/in/secret/a.csv
mkdir -p /data/out: Permission denied
The -Password parameter is required.
Get-Item -Path C:\in: not found
C:\etl\load.ps1 cannot be loaded because running scripts is disabled.
curl: (6) Could not resolve host: example.net
404 from https://example.net:8443/exports/2026/sales_20260701.csv
Cannot create a file when that file already exists, 'D:\out\a.csv'.
Could not read secret: Forbidden by the firewall. Secret 'dw' was not found.
No such path: abfss://raw@lake.dfs.core.windows.net/sales/
Cannot reach jdbc:sqlserver://db:1433;databaseName=DW
Cannot generate SSPI context for MSSQLSvc/db.corp:1433@CORP
Error executing command: ('HYT00', 'Login timeout expired')
Could not read /data/services/TEMP/a.csv
C:\etl>up.bat   The system cannot find the path specified.
BCP copy in failed
Could not load 'Newtonsoft.Json, Version=13.0.0.0, PublicKeyToken=30ad4fe6b2a6aeed'
No usp_Load2DimCustomerV2, StgCRMTxnHdrDtl, DimDbPkFkMap, LoadABCToXYZViaFTP, Fact2026Q3Sales or X509Certificate2
No #Stage2026Q3, @Param2Out, V$Session, Invoices@Ebs12Prod, 'Q3Sales2026$', Sheet1!A1, Order#12345 or Etl@10.2.3.4
No Sales2026*.csv, Sales%20Data, tmpXk3zQ9bVw.csv, C:\Temp\Xk3zQ9bVw or /tmp/Xk3zQ9bVw
Not 9e107d9d372bb6826bd81d3542a419d6, {7C9E6679-7425-40de-944b-E07FC1F90AE7}, 0xC020801C or dw01prod02sql
""".strip().splitlines()
