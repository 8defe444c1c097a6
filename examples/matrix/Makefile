# Needs: eval "$(headrace env)"

host: host.cpp
	$(CXX) $(shell aocl compile-config) $< $(shell aocl link-config) -o $@

clean:
	rm -rf host matrix matrix.aocx

.PHONY: clean
