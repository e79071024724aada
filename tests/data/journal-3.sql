PRAGMA application_id = 1684632687;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE chunks (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, content BLOB NOT NULL);
CREATE TABLE decisions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL,
            time REAL NOT NULL,
            type TEXT NOT NULL,
            body TEXT NOT NULL
        );
CREATE TABLE events (
            run INTEGER NOT NULL,
            seq INTEGER NOT NULL,
            time REAL NOT NULL,
            type TEXT NOT NULL,
            body TEXT NOT NULL, task TEXT,
            PRIMARY KEY (run, seq)
        );
INSERT INTO "events" VALUES(1,1,1.79876515458031940464e+09,'run_started','["", {"run_id": "lasting", "workflow": "w", "file": "/project/w.yaml", "file_in_project": "w.yaml", "source": "tasks: [{id: a, prompt: two, cache: true}, {id: b, value: \"one\\n\\ntwo\", write: out}]", "default_model": null, "options": {"inputs": {}, "model": null, "concurrency": null, "on_failure": null, "artifacts": null, "only": [], "limit": null, "cache": null, "recording": null}, "delivers": false, "pruned": {}, "definitions": {"fingerprints": {"a": "6f01270ec01b", "b": "6d7fdc04f40e"}, "approvals": {}}, "secrets": [], "kinds": [["prompt", "none", true], ["tasks", "listed", false], ["value", "none", false]], "nonce": "2eb1f3cc96e0c34e372f4e5fb7370976"}]','');
INSERT INTO "events" VALUES(1,2,1.79876515458982348446e+09,'task_started','["", {"stamp": "855adc8aa35bf8bfba5941a92800c55f", "fresh": true, "definition": "0579e4cd7e2baf59972aa000f4ddd3c7"}]','');
INSERT INTO "events" VALUES(1,3,1.79876515459013438221e+09,'task_rendered','["", {"rendered": {"tasks": ["a", "b"]}, "reads": {}}]','');
INSERT INTO "events" VALUES(1,4,1.79876515459037661552e+09,'graph_opened','["", {"children": [{"kind": "prompt", "id": "a"}, {"kind": "value", "waits_for": ["a"], "id": "b"}]}]','');
INSERT INTO "events" VALUES(1,5,1.79876515459100055696e+09,'task_started','["a", {"stamp": "d66aedcb7d1b7d283b3328345ff077d1", "fresh": true, "definition": "6f01270ec01b441a9b15429a9868d556"}]','a');
INSERT INTO "events" VALUES(1,6,1.79876515459113430978e+09,'task_rendered','["a", {"rendered": {"model": "lab/m", "system": null, "prompt": "two"}, "reads": {}}]','a');
INSERT INTO "events" VALUES(1,7,1.7987651546270020008e+09,'effect_finished','["a", {"key": "5dca0f7f5c65a56ccfcba3f3a0a95e99", "kind": "model", "result": {"text": "re: two", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0355}]','a');
INSERT INTO "events" VALUES(1,8,1.79876515462908554074e+09,'reply_used','["a", {"entry": {"task": "a", "key": "5c44363f78ea2a8af5b00b313e7ff0c8", "request_key": "8d85989f61bc8ab7cc9efed896c0d1ad", "request": "", "reply": "re: two"}, "to_cache": true, "server": "e668ccaa33dc13ac4b999d07c11b081d"}]','a');
INSERT INTO "events" VALUES(1,9,1.79876515462929940222e+09,'task_finished','["a", {"status": "completed", "output": "re: two"}]','a');
INSERT INTO "events" VALUES(1,10,1.79876515463522481915e+09,'task_started','["b", {"stamp": "4f42e33f4f5df44c1a00f04085f584f2", "fresh": true, "definition": "6d7fdc04f40e6deca36fc12f3394f690"}]','b');
INSERT INTO "events" VALUES(1,11,1.79876515463559961318e+09,'task_rendered','["b", {"rendered": {"value": "one\n\ntwo", "write": "out"}, "reads": {}}]','b');
INSERT INTO "events" VALUES(1,12,1.79876515463595724108e+09,'file_published','["b", {"path": "out", "sha256": "f1687a1c91e7dabb67da04e90073a106ff7ad470212e3c98986afd56472abef8", "artifact": false}]','b');
INSERT INTO "events" VALUES(1,13,1.79876515464555716515e+09,'task_finished','["b", {"status": "completed", "output": "one\n\ntwo"}]','b');
INSERT INTO "events" VALUES(1,14,1.79876515466181874274e+09,'task_finished','["", {"status": "completed", "output": "one\n\ntwo"}]','');
INSERT INTO "events" VALUES(1,15,1.79876515468292713165e+09,'file_published','["", {"path": "report.json", "sha256": "45b418dd0d717f44e6d6ca8b81c13800e64788094d986622c57017bef8ed069e", "artifact": true}]','');
INSERT INTO "events" VALUES(1,16,1.79876515468929052353e+09,'run_finished','["", {"status": "completed", "output": "one\n\ntwo", "error": null, "undone": []}]','');
INSERT INTO "events" VALUES(2,1,1.79876515479435372356e+09,'run_started','["", {"run_id": "r", "workflow": "w", "file": "/project/w.yaml", "file_in_project": "w.yaml", "source": "deliver: {run: \"cat > delivered.json\"}\ntasks:\n  - {id: each, for_each: [a, b], prompt: \"item {{ item }}\", artifact: \"{{ item }}.txt\"}\n  - id: nested\n    tasks:\n      - {id: shell, run: \"echo shell >> log; echo made\"}\n      - {id: draft, prompt: \"{{ tasks.each.output }} {{ tasks.shell.output }}\", approval: true, write: draft.txt}\n  - {id: last, run: [bash, -c, ''echo last >> log; echo \"$0\"'', \"{{ tasks.nested.output }}\"]}\n", "default_model": null, "options": {"inputs": {}, "model": null, "concurrency": null, "on_failure": null, "artifacts": null, "only": [], "limit": null, "cache": null, "recording": null}, "delivers": true, "pruned": {}, "definitions": {"fingerprints": {"each": "7c7ca2ed73ae", "nested": "1ab93477ad65", "nested.shell": "fb3429912522", "nested.draft": "dc0619beb4a4", "last": "4a639ffbe168"}, "approvals": {"nested.draft": ["last"]}}, "secrets": [], "kinds": [["for_each", "items", false], ["prompt", "none", true], ["run", "none", false], ["tasks", "listed", false]], "nonce": "094c772346df0a8934d130ffacefd742"}]','');
INSERT INTO "events" VALUES(2,2,1.79876515479913330077e+09,'task_started','["", {"stamp": "f46b4306c9039a9fc01d81bcf979ab77", "fresh": true, "definition": "07d8510da3fdb2ecee9e6f31bb7316d7"}]','');
INSERT INTO "events" VALUES(2,3,1.79876515479938626292e+09,'task_rendered','["", {"rendered": {"tasks": ["each", "nested", "last"]}, "reads": {}}]','');
INSERT INTO "events" VALUES(2,4,1.79876515479961395262e+09,'graph_opened','["", {"children": [{"kind": "for_each", "id": "each"}, {"kind": "tasks", "waits_for": ["each"], "id": "nested"}, {"kind": "run", "waits_for": ["nested"], "id": "last"}]}]','');
INSERT INTO "events" VALUES(2,5,1.79876515480031824115e+09,'task_started','["each", {"stamp": "9117ada92d02863de3faeecacf58625c", "fresh": true, "definition": "7c7ca2ed73aef65593d079f591e4071a"}]','each');
INSERT INTO "events" VALUES(2,6,1.79876515480051231386e+09,'task_rendered','["each", {"rendered": {"keys": ["a", "b"], "items": ["a", "b"], "product": false}, "reads": {}}]','each');
INSERT INTO "events" VALUES(2,7,1.79876515480057644845e+09,'graph_opened','["each", {"children": ["a", "b"], "shared": {"kind": "prompt"}}]','each');
INSERT INTO "events" VALUES(2,8,1.79876515480120277405e+09,'task_started','["each[b]", {"stamp": "6724fe664a64c1c9729e0ac08a5424b9", "fresh": true, "definition": "062400e829445cad13e1d2c6aafad777"}]','each[b]');
INSERT INTO "events" VALUES(2,9,1.79876515480160236361e+09,'task_rendered','["each[b]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item b", "artifact": "b.txt"}, "reads": {}}]','each[b]');
INSERT INTO "events" VALUES(2,10,1.79876515480682516094e+09,'task_started','["each[a]", {"stamp": "d45d8bd4d017ca08b1914cb486bc4887", "fresh": true, "definition": "062400e829445cad13e1d2c6aafad777"}]','each[a]');
INSERT INTO "events" VALUES(2,11,1.79876515480710911752e+09,'task_rendered','["each[a]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item a", "artifact": "a.txt"}, "reads": {}}]','each[a]');
INSERT INTO "events" VALUES(2,12,1.79876515484439086917e+09,'effect_finished','["each[b]", {"key": "c8bc758357f604e5b3c3a6f540180078", "kind": "model", "result": {"text": "re: item b", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0425}]','each[b]');
INSERT INTO "events" VALUES(2,13,1.79876515484854102131e+09,'file_published','["each[b]", {"path": "b.txt", "sha256": "e754607631eee53165e2ab206acb25c1fc85cd992ddf315bde3d32ad637b053e", "artifact": true}]','each[b]');
INSERT INTO "events" VALUES(2,14,1.798765154849367857e+09,'effect_finished','["each[a]", {"key": "daedd8a3fc1612181f34e66f45cbedfe", "kind": "model", "result": {"text": "re: item a", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0421}]','each[a]');
INSERT INTO "events" VALUES(2,15,1.79876515484966969485e+09,'file_published','["each[a]", {"path": "a.txt", "sha256": "07340b792ccf9be1082fe7d4a31005cf4b61759fc9ee65fae5e0149997cd284e", "artifact": true}]','each[a]');
INSERT INTO "events" VALUES(2,16,1.79876515486371421808e+09,'task_finished','["each[b]", {"status": "completed", "output": "re: item b"}]','each[b]');
INSERT INTO "events" VALUES(2,17,1.79876515486390829083e+09,'task_finished','["each[a]", {"status": "completed", "output": "re: item a"}]','each[a]');
INSERT INTO "events" VALUES(2,18,1.7987651548673901558e+09,'task_finished','["each", {"status": "completed"}]','each');
INSERT INTO "events" VALUES(2,19,1.79876515486955189707e+09,'task_started','["nested", {"stamp": "ea689daaf4f67d5c8546a37f1b9bfd47", "fresh": true, "definition": "1ab93477ad653cee1ce8e4fc5b5eabb9"}]','nested');
INSERT INTO "events" VALUES(2,20,1.79876515486966180798e+09,'task_rendered','["nested", {"rendered": {"tasks": ["shell", "draft"]}, "reads": {}}]','nested');
INSERT INTO "events" VALUES(2,21,1.79876515486977744105e+09,'graph_opened','["nested", {"children": [{"kind": "run", "id": "shell"}, {"kind": "prompt", "waits_for": ["shell"], "id": "draft"}]}]','nested');
INSERT INTO "events" VALUES(2,22,1.79876515487010025977e+09,'task_started','["nested.shell", {"stamp": "f9ed2d8d18a1f4d8ade97cb022ca17fa", "fresh": true, "definition": "fb34299125222cacbf57eb0c48321e7e"}]','nested.shell');
INSERT INTO "events" VALUES(2,23,1.79876515487020134922e+09,'task_rendered','["nested.shell", {"rendered": {"run": "echo shell >> log; echo made", "env": {}, "stdin": null}, "reads": {}}]','nested.shell');
INSERT INTO "events" VALUES(2,24,1.79876515488432121275e+09,'effect_finished','["nested.shell", {"key": "c75cad708724b032b4ad9964d83434e2", "kind": "command", "result": {"stdout": "made\n", "stderr": "", "exit_code": 0}, "seconds": 0.014}]','nested.shell');
INSERT INTO "events" VALUES(2,25,1.79876515488451957707e+09,'task_finished','["nested.shell", {"status": "completed", "output": "made", "details": {"stdout": "made\n", "stderr": "", "exit_code": 0}}]','nested.shell');
INSERT INTO "events" VALUES(2,26,1.79876515489036083216e+09,'task_started','["nested.draft", {"stamp": "258ece5d3cd812faf241395f56f1db0b", "fresh": true, "definition": "dc0619beb4a47df2f9d6ddd356bc932c"}]','nested.draft');
INSERT INTO "events" VALUES(2,27,1.79876515489096832278e+09,'task_rendered','["nested.draft", {"rendered": {"model": "lab/m", "system": null, "prompt": "[\"re: item a\", \"re: item b\"] made", "write": "draft.txt"}, "reads": {}}]','nested.draft');
INSERT INTO "events" VALUES(2,28,1.79876515489921593666e+09,'effect_finished','["nested.draft", {"key": "dc341dcf0ffebb085fe4d289389ad342", "kind": "model", "result": {"text": "re: [\"re: item a\", \"re: item b\"] made", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0081}]','nested.draft');
INSERT INTO "events" VALUES(2,29,1.79876515489965057379e+09,'task_held','["nested.draft", {"subject": "aed47fc2ea143565e2e9e7d18f0652d1", "again": false, "output": "re: [\"re: item a\", \"re: item b\"] made", "target": ["draft.txt", null]}]','nested.draft');
INSERT INTO "events" VALUES(2,30,1.79876515490034580226e+09,'task_blocked','["nested", {"reason": "waiting for nested.draft", "waiting": true}]','nested');
INSERT INTO "events" VALUES(2,31,1.79876515490050315859e+09,'task_blocked','["", {"reason": "waiting for nested", "waiting": true}]','');
INSERT INTO "events" VALUES(2,32,1.79876515490085387228e+09,'run_finished','["", {"status": "blocked", "output": null, "error": null, "undone": []}]','');
CREATE TABLE large_values (
            owner INTEGER NOT NULL,
            hash TEXT NOT NULL,
            chunks BLOB NOT NULL,
            PRIMARY KEY (owner, hash)
        );
CREATE TABLE replies (key TEXT PRIMARY KEY, entry TEXT NOT NULL);
INSERT INTO "replies" VALUES('8d85989f61bc8ab7cc9efed896c0d1ad/e668ccaa33dc13ac4b999d07c11b081d/5c44363f78ea2a8af5b00b313e7ff0c8','{"task": "a", "key": "5c44363f78ea2a8af5b00b313e7ff0c8", "request_key": "8d85989f61bc8ab7cc9efed896c0d1ad", "request": "", "reply": "re: two"}');
CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            workflow TEXT NOT NULL,
            started REAL NOT NULL,
            status TEXT NOT NULL,
            summary TEXT NOT NULL,
            history TEXT
        );
INSERT INTO "runs" VALUES(1,'lasting','w',1.79876515458031940464e+09,'completed','{"duration": 0.10897111892700195, "usage": {"calls": 1, "iteration_count": 1, "input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}, "undelivered": false}','{"agents": {}, "tasks": {"a": {"samples": 1, "seconds": 0.038298845291137695, "calls": 1, "iteration_count": 1, "input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}, "b": {"samples": 1, "seconds": 0.010332345962524414}}}');
INSERT INTO "runs" VALUES(2,'r','w',1.79876515479435372356e+09,'blocked','{"duration": 0.10650014877319336, "usage": {"calls": 3, "iteration_count": 3, "input_tokens": 30, "output_tokens": 15, "unpriced_calls": 3}, "undelivered": false}','{"agents": {}, "tasks": {"each": {"samples": 1, "seconds": 0.06707191467285156, "calls": 2, "iteration_count": 2, "input_tokens": 20, "output_tokens": 10, "unpriced_calls": 2}}}');
CREATE TABLE unsaved_runs (run TEXT NOT NULL, recording TEXT NOT NULL, PRIMARY KEY (recording, run));
CREATE TABLE written_files (path TEXT PRIMARY KEY, workflow TEXT, sources TEXT NOT NULL, entry TEXT NOT NULL);
INSERT INTO "written_files" VALUES('out','w.yaml','[]','{"path": "out", "sha256": "f1687a1c91e7dabb67da04e90073a106ff7ad470212e3c98986afd56472abef8", "text": "one\n\ntwo", "workflow": "w.yaml"}');
CREATE TABLE written_versions (
            path TEXT NOT NULL,
            sha256 TEXT NOT NULL,
            time REAL NOT NULL,
            UNIQUE (path, sha256)
        );
INSERT INTO "written_versions" VALUES('out','f1687a1c91e7dabb67da04e90073a106ff7ad470212e3c98986afd56472abef8',1.79876515463964176174e+09);
CREATE INDEX decisions_by_run ON decisions (run, number);
CREATE INDEX events_by_task ON events (run, task);
CREATE INDEX events_that_reopen ON events (run, type, task)
            WHERE type = 'feedback_given' OR type = 'task_withdrawn' OR type = 'task_undone';
CREATE INDEX written_files_by_workflow ON written_files (workflow, path, sources);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
COMMIT;
