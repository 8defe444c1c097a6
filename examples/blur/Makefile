# Needs: eval "$(headrace env)"

emulate: host emulator.aocx
	./host emulator.aocx

simulate: host simulator.aocx
	./host simulator.aocx

# Needs the `board` extra, and a ULX3S or HEADRACE_BOARD=simulated.
board: host ulx3s.aocx
	aocl program acl0 ulx3s.aocx
	./host ulx3s.aocx

ulx3s.aocx: blur.cl
	aoc -board=ulx3s $< -o $@

%.aocx: blur.cl
	aoc -march=$* $< -o $@

host: host.cpp
	$(CXX) $(shell aocl compile-config) $< $(shell aocl link-config) -o $@

clean:
	rm -rf host *.aocx simulator ulx3s

.PHONY: emulate simulate board clean
