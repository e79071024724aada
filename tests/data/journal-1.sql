PRAGMA application_id = 1684632687;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        );
INSERT INTO "events" VALUES(1,1,1.79872073382011747359e+09,'run_started','["", {"run_id": "r", "workflow": "w", "file": "/project/w.yaml", "file_in_project": "w.yaml", "source": "deliver: {run: \"cat > delivered.json\"}\ntasks:\n  - {id: each, for_each: [a, b], prompt: \"item {{ item }}\", artifact: \"{{ item }}.txt\"}\n  - id: nested\n    tasks:\n      - {id: shell, run: \"echo shell >> log; echo made\"}\n      - {id: draft, prompt: \"{{ tasks.each.output }} {{ tasks.shell.output }}\", approval: true, write: draft.txt}\n  - {id: last, run: [bash, -c, ''echo last >> log; echo \"$0\"'', \"{{ tasks.nested.output }}\"]}\n", "default_model": null, "options": {"inputs": {}, "model": null, "concurrency": null, "on_failure": null, "artifacts": null, "only": [], "limit": null, "cache": null, "recording": null}, "delivers": true, "pruned": {}}]');
INSERT INTO "events" VALUES(1,2,1.79872073382143044472e+09,'task_started','["", {"stamp": "f46b4306c9039a9fc01d81bcf979ab77", "fresh": true, "definition": "07d8510da3fdb2ecee9e6f31bb7316d7"}]');
INSERT INTO "events" VALUES(1,3,1.79872073382150340081e+09,'task_rendered','["", {"rendered": {"tasks": ["each", "nested", "last"]}, "reads": {}}]');
INSERT INTO "events" VALUES(1,4,1.7987207338216354847e+09,'graph_opened','["", {"children": [{"id": "each", "kind": "for_each"}, {"id": "nested", "kind": "tasks", "waits_for": ["each", "each"]}, {"id": "last", "kind": "run", "waits_for": ["nested", "nested"]}]}]');
INSERT INTO "events" VALUES(1,5,1.79872073382195162777e+09,'task_started','["each", {"stamp": "9117ada92d02863de3faeecacf58625c", "fresh": true, "definition": "7c7ca2ed73aef65593d079f591e4071a"}]');
INSERT INTO "events" VALUES(1,6,1.79872073382202315333e+09,'task_rendered','["each", {"rendered": {"keys": ["a", "b"], "items": ["a", "b"], "product": false}, "reads": {}}]');
INSERT INTO "events" VALUES(1,7,1.7987207338220620156e+09,'graph_opened','["each", {"children": ["a", "b"], "shared": {"kind": "prompt"}, "more": false}]');
INSERT INTO "events" VALUES(1,8,1.79872073382240533828e+09,'task_started','["each[b]", {"stamp": "6724fe664a64c1c9729e0ac08a5424b9", "fresh": true, "definition": "062400e829445cad13e1d2c6aafad777"}]');
INSERT INTO "events" VALUES(1,9,1.79872073382261443135e+09,'task_rendered','["each[b]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item b", "artifact": "b.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,10,1.79872073386558628082e+09,'task_started','["each[a]", {"stamp": "d45d8bd4d017ca08b1914cb486bc4887", "fresh": true, "definition": "062400e829445cad13e1d2c6aafad777"}]');
INSERT INTO "events" VALUES(1,11,1.79872073386576676375e+09,'task_rendered','["each[a]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item a", "artifact": "a.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,12,1.79872073391463899614e+09,'effect_finished','["each[b]", {"key": "c8bc758357f604e5b3c3a6f540180078", "kind": "model", "result": {"text": "re: item b", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0918}]');
INSERT INTO "events" VALUES(1,13,1.79872073391488981244e+09,'file_published','["each[b]", {"path": "b.txt", "sha256": "e754607631eee53165e2ab206acb25c1fc85cd992ddf315bde3d32ad637b053e", "artifact": true}]');
INSERT INTO "events" VALUES(1,14,1.7987207339155578613e+09,'effect_finished','["each[a]", {"key": "daedd8a3fc1612181f34e66f45cbedfe", "kind": "model", "result": {"text": "re: item a", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0496}]');
INSERT INTO "events" VALUES(1,15,1.79872073391569757463e+09,'file_published','["each[a]", {"path": "a.txt", "sha256": "07340b792ccf9be1082fe7d4a31005cf4b61759fc9ee65fae5e0149997cd284e", "artifact": true}]');
INSERT INTO "events" VALUES(1,16,1.79872073391927361492e+09,'task_finished','["each[a]", {"status": "completed", "output": "re: item a"}]');
INSERT INTO "events" VALUES(1,17,1.79872073391994357106e+09,'task_finished','["each[b]", {"status": "completed", "output": "re: item b"}]');
INSERT INTO "events" VALUES(1,18,1.79872073392124843596e+09,'task_finished','["each", {"status": "completed"}]');
INSERT INTO "events" VALUES(1,19,1.79872073392220115659e+09,'task_started','["nested", {"stamp": "b8c35d3f01eda2dddbe910b0b9ed4d0e", "fresh": true, "definition": "1ab93477ad653cee1ce8e4fc5b5eabb9"}]');
INSERT INTO "events" VALUES(1,20,1.79872073392225956915e+09,'task_rendered','["nested", {"rendered": {"tasks": ["shell", "draft"]}, "reads": {}}]');
INSERT INTO "events" VALUES(1,21,1.79872073392235350608e+09,'graph_opened','["nested", {"children": [{"id": "shell", "kind": "run"}, {"id": "draft", "kind": "prompt", "waits_for": ["shell", "shell"]}]}]');
INSERT INTO "events" VALUES(1,22,1.79872073392255306251e+09,'task_started','["nested.shell", {"stamp": "f9ed2d8d18a1f4d8ade97cb022ca17fa", "fresh": true, "definition": "fb34299125222cacbf57eb0c48321e7e"}]');
INSERT INTO "events" VALUES(1,23,1.79872073392259740828e+09,'task_rendered','["nested.shell", {"rendered": {"run": "echo shell >> log; echo made", "env": {}, "stdin": null}, "reads": {}}]');
INSERT INTO "events" VALUES(1,24,1.79872073392754244802e+09,'effect_finished','["nested.shell", {"key": "c75cad708724b032b4ad9964d83434e2", "kind": "command", "result": {"stdout": "made\n", "stderr": "", "exit_code": 0}, "seconds": 0.0048}]');
INSERT INTO "events" VALUES(1,25,1.79872073392763876919e+09,'task_finished','["nested.shell", {"status": "completed", "output": "made", "details": {"stdout": "made\n", "stderr": "", "exit_code": 0}}]');
INSERT INTO "events" VALUES(1,26,1.79872073392972493168e+09,'task_started','["nested.draft", {"stamp": "0fa1b78aa1c0a29eab9a80f7efe8a279", "fresh": true, "definition": "dc0619beb4a47df2f9d6ddd356bc932c"}]');
INSERT INTO "events" VALUES(1,27,1.79872073393012022976e+09,'task_rendered','["nested.draft", {"rendered": {"model": "lab/m", "system": null, "prompt": "[\"re: item a\", \"re: item b\"] made", "write": "draft.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,28,1.79872073393297338484e+09,'effect_finished','["nested.draft", {"key": "dc341dcf0ffebb085fe4d289389ad342", "kind": "model", "result": {"text": "re: [\"re: item a\", \"re: item b\"] made", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0026}]');
INSERT INTO "events" VALUES(1,29,1.79872073393320918086e+09,'task_held','["nested.draft", {"subject": "aed47fc2ea143565e2e9e7d18f0652d1", "again": false, "output": "re: [\"re: item a\", \"re: item b\"] made", "schema": null, "changes": {}, "target": ["draft.txt", null]}]');
INSERT INTO "events" VALUES(1,30,1.79872073393367409703e+09,'task_blocked','["nested", {"reason": "waiting for nested.draft", "waiting": true}]');
INSERT INTO "events" VALUES(1,31,1.79872073393381452562e+09,'task_blocked','["", {"reason": "waiting for nested", "waiting": true}]');
INSERT INTO "events" VALUES(1,32,1.79872073393390750884e+09,'run_finished','["", {"status": "blocked", "output": null, "error": null}]');
CREATE TABLE replies (key TEXT PRIMARY KEY, entry TEXT NOT NULL);
CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            workflow TEXT NOT NULL,
            started REAL NOT NULL,
            status TEXT NOT NULL,
            summary TEXT NOT NULL,
            history TEXT
        );
INSERT INTO "runs" VALUES(1,'r','w',1.79872073382011747359e+09,'blocked','{"duration": 0.11379003524780273, "usage": {"calls": 3, "iteration_count": 3, "input_tokens": 30, "output_tokens": 15, "unpriced_calls": 3}, "undelivered": false}','{"agents": {}, "tasks": {"each": {"samples": 1, "seconds": 0.09929680824279785, "calls": 2, "iteration_count": 2, "input_tokens": 20, "output_tokens": 10, "unpriced_calls": 2}}}');
CREATE INDEX decisions_by_run ON decisions (run, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
