BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test test-install lint bench table1 table2 variants figures comparison skin

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt .python-version
	@sh .ci/make-venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/hyperskin train -m experiment=demo model=guided,even_odd out=runs/demo
	$(BIN)/hyperskin report runs/demo --out runs/demo/report

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-install: $(INSTALLED)
	$(BIN)/pytest -m install tests/package

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/python -m experiments.bench $(ROWS)

# These reach their programs through the environment, unexpanded, so that neither make nor the shell reads them as code.
VARIABLES := DATA WEIGHTS OUT BUDGET RECIPE SEEDS ARGS OVERWRITE
$(foreach name,$(VARIABLES),$(eval override export $(name) := $$(value $(name))))

table1 table2 variants figures: $(INSTALLED)
	@$(BIN)/python -m experiments.paper $@ $${DATA:+"--data=$$DATA"} $${WEIGHTS:+"--weights=$$WEIGHTS"} \
		$${OUT:+"--out=$$OUT"} $${BUDGET:+"--budget=$$BUDGET"} $${RECIPE:+"--recipe=$$RECIPE"} \
		$${SEEDS:+"--seeds=$$SEEDS"} $${ARGS:+"--args=$$ARGS"} $${OVERWRITE:+--overwrite}

comparison: $(INSTALLED)
	@$(BIN)/python -m experiments.comparison "$${DATA:?Give the data set as DATA=PATH}" $${OUT:+"--out=$$OUT"} $${BUDGET:+"--budget=$$BUDGET"}

# Rebuilds the bundled model from the tables of spectra in the folder DATA.
skin: $(INSTALLED)
	@$(BIN)/python -m experiments.skin build "$${DATA:?Give the folder of tables as DATA=PATH}"
