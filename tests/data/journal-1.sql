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
INSERT INTO "events" VALUES(1,1,1.79871784939095735551e+09,'run_started','["", {"run_id": "r", "workflow": "w", "file": "/project/w.yaml", "file_in_project": "w.yaml", "source": "deliver: {run: \"cat > delivered.json\"}\ntasks:\n  - {id: each, for_each: [a, b], prompt: \"item {{ item }}\", artifact: \"{{ item }}.txt\"}\n  - id: nested\n    tasks:\n      - {id: shell, run: \"echo shell >> log; echo made\"}\n      - {id: draft, prompt: \"{{ tasks.each.output }} {{ tasks.shell.output }}\", approval: true, write: draft.txt}\n  - {id: last, run: [bash, -c, ''echo last >> log; echo \"$0\"'', \"{{ tasks.nested.output }}\"]}\n", "default_model": null, "options": {"inputs": {}, "model": null, "concurrency": null, "on_failure": null, "artifacts": null, "only": [], "limit": null, "cache": null, "recording": null}, "pruned": {}}]');
INSERT INTO "events" VALUES(1,2,1.79871784939299130434e+09,'task_started','["", {"stamp": "4dc709bcd0edfe4bbac285b825f2ad68", "fresh": true, "definition": "4d9dcf33871f37cbbe48cc61e7a48aba"}]');
INSERT INTO "events" VALUES(1,3,1.79871784939304852485e+09,'task_rendered','["", {"rendered": {"tasks": ["each", "nested", "last"]}, "reads": {}}]');
INSERT INTO "events" VALUES(1,4,1.79871784939317941667e+09,'graph_opened','["", {"children": [{"id": "each", "kind": "for_each"}, {"id": "nested", "kind": "tasks", "waits_for": ["each", "each"]}, {"id": "last", "kind": "run", "waits_for": ["nested", "nested"]}]}]');
INSERT INTO "events" VALUES(1,5,1798717849.39347,'task_started','["each", {"stamp": "6d096baebff51e86e1da9dc73b39c189", "fresh": true, "definition": "d6c57912553fa936ea78be1c7774834f"}]');
INSERT INTO "events" VALUES(1,6,1.79871784939352965353e+09,'task_rendered','["each", {"rendered": {"keys": ["a", "b"], "items": ["a", "b"], "product": false}, "reads": {}}]');
INSERT INTO "events" VALUES(1,7,1.79871784939357399939e+09,'graph_opened','["each", {"children": ["a", "b"], "shared": {"kind": "prompt"}, "more": false}]');
INSERT INTO "events" VALUES(1,8,1.79871784939393615726e+09,'task_started','["each[b]", {"stamp": "bc3c9cd11456b102df5824f158c24321", "fresh": true, "definition": "24f6a4d649e30e72ea24f462e55067e7"}]');
INSERT INTO "events" VALUES(1,9,1.79871784939505815507e+09,'task_rendered','["each[b]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item b", "artifact": "b.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,10,1.79871784946860504153e+09,'task_started','["each[a]", {"stamp": "94ca8d0fdadff75133ba1a304b2e5bbf", "fresh": true, "definition": "24f6a4d649e30e72ea24f462e55067e7"}]');
INSERT INTO "events" VALUES(1,11,1.79871784946878147124e+09,'task_rendered','["each[a]", {"rendered": {"model": "lab/m", "system": null, "prompt": "item a", "artifact": "a.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,12,1.79871784950148606296e+09,'effect_finished','["each[b]", {"key": "c8bc758357f604e5b3c3a6f540180078", "kind": "model", "result": {"text": "re: item b", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.1062}]');
INSERT INTO "events" VALUES(1,13,1.79871784950165200227e+09,'file_published','["each[b]", {"path": "b.txt", "sha256": "e754607631eee53165e2ab206acb25c1fc85cd992ddf315bde3d32ad637b053e", "artifact": true}]');
INSERT INTO "events" VALUES(1,14,1.79871784950175762178e+09,'effect_finished','["each[a]", {"key": "daedd8a3fc1612181f34e66f45cbedfe", "kind": "model", "result": {"text": "re: item a", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0329}]');
INSERT INTO "events" VALUES(1,15,1.79871784950180983548e+09,'file_published','["each[a]", {"path": "a.txt", "sha256": "07340b792ccf9be1082fe7d4a31005cf4b61759fc9ee65fae5e0149997cd284e", "artifact": true}]');
INSERT INTO "events" VALUES(1,16,1.7987178495040168762e+09,'task_finished','["each[a]", {"status": "completed", "output": "re: item a"}]');
INSERT INTO "events" VALUES(1,17,1.79871784950511932376e+09,'task_finished','["each[b]", {"status": "completed", "output": "re: item b"}]');
INSERT INTO "events" VALUES(1,18,1.79871784950594544409e+09,'task_finished','["each", {"status": "completed"}]');
INSERT INTO "events" VALUES(1,19,1.79871784950688815116e+09,'task_started','["nested", {"stamp": "b904e6c430270969e1e68c8ca41a0609", "fresh": true, "definition": "f20e7e0b087afe2c919686ce93f67ade"}]');
INSERT INTO "events" VALUES(1,20,1.79871784950692486767e+09,'task_rendered','["nested", {"rendered": {"tasks": ["shell", "draft"]}, "reads": {}}]');
INSERT INTO "events" VALUES(1,21,1.79871784950700163837e+09,'graph_opened','["nested", {"children": [{"id": "shell", "kind": "run"}, {"id": "draft", "kind": "prompt", "waits_for": ["shell", "shell"]}]}]');
INSERT INTO "events" VALUES(1,22,1.79871784950714492796e+09,'task_started','["nested.shell", {"stamp": "9905f549bde5342919d8b1a3bcd66b4d", "fresh": true, "definition": "0606e29e1f5a487ff2e3bba1a2b098d4"}]');
INSERT INTO "events" VALUES(1,23,1.79871784950716972354e+09,'task_rendered','["nested.shell", {"rendered": {"run": "echo shell >> log; echo made", "env": {}, "stdin": null}, "reads": {}}]');
INSERT INTO "events" VALUES(1,24,1.79871784951069641116e+09,'effect_finished','["nested.shell", {"key": "c75cad708724b032b4ad9964d83434e2", "kind": "command", "result": {"stdout": "made\n", "stderr": "", "exit_code": 0}, "seconds": 0.0035}]');
INSERT INTO "events" VALUES(1,25,1.79871784951074481007e+09,'task_finished','["nested.shell", {"status": "completed", "output": "made", "details": {"stdout": "made\n", "stderr": "", "exit_code": 0}}]');
INSERT INTO "events" VALUES(1,26,1.79871784951217341427e+09,'task_started','["nested.draft", {"stamp": "f5bae1b43b1f74db5748859d4bb58597", "fresh": true, "definition": "b66a04d66e9412915c21900e018ccf28"}]');
INSERT INTO "events" VALUES(1,27,1.79871784951312589642e+09,'task_rendered','["nested.draft", {"rendered": {"model": "lab/m", "system": null, "prompt": "[\"re: item a\", \"re: item b\"] made", "write": "draft.txt"}, "reads": {}}]');
INSERT INTO "events" VALUES(1,28,1.79871784951549792291e+09,'effect_finished','["nested.draft", {"key": "dc341dcf0ffebb085fe4d289389ad342", "kind": "model", "result": {"text": "re: [\"re: item a\", \"re: item b\"] made", "tool_calls": [], "problem": null, "model": "lab/m", "native": {"chat": {"message": {}, "calls": {}}}, "usage": {"input_tokens": 10, "output_tokens": 5, "unpriced_calls": 1}}, "seconds": 0.0022}]');
INSERT INTO "events" VALUES(1,29,1.798717849515570879e+09,'task_held','["nested.draft", {"subject": "b363a7aa9e4b9824cda119446e71c7cb", "output": "re: [\"re: item a\", \"re: item b\"] made", "schema": null, "changes": {}}]');
INSERT INTO "events" VALUES(1,30,1.7987178495192885399e+09,'task_blocked','["nested", {"reason": "waiting for nested.draft", "waiting": true}]');
INSERT INTO "events" VALUES(1,31,1.79871784951939535143e+09,'task_blocked','["", {"reason": "waiting for nested", "waiting": true}]');
INSERT INTO "events" VALUES(1,32,1.79871784951947784421e+09,'run_finished','["", {"status": "blocked", "output": null, "error": null}]');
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
INSERT INTO "runs" VALUES(1,'r','w',1.79871784939095735551e+09,'blocked','{"duration": 0.12852048873901367, "usage": {"calls": 3, "iteration_count": 3, "input_tokens": 30, "output_tokens": 15, "unpriced_calls": 3}}','{"agents": {}, "tasks": {"each": {"samples": 1, "seconds": 0.11247539520263672, "calls": 2, "iteration_count": 2, "input_tokens": 20, "output_tokens": 10, "unpriced_calls": 2}}}');
CREATE INDEX decisions_by_run ON decisions (run, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
