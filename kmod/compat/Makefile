# SPDX-License-Identifier: GPL-2.0
# Fields and functions come and go with backports, so the compiler is asked
# rather than the version. One run answers for all of trials.c: a trial that no
# error names has compiled. It runs at each build, since the tree may have changed.
trials := $(src)/kmod/compat/trials.c

filechk_trials = \
	errors=$$($(CC) $(filter-out -Wp$(comma)-M%,$(c_flags)) -w \
		-fsyntax-only $(trials) 2>&1) || true; \
	for name in $$(sed -n 's/^.line 1 "\(.*\)"$$/\1/p' $(trials)); do \
		case "$$errors" in \
		*"$$name:"*) ;; \
		*) printf '\043define %s\n' $$name ;; \
		esac; \
	done

$(obj)/sf_trials.h: FORCE
	$(call filechk,trials)

$(addprefix $(obj)/,$(schedflow-y)): $(obj)/sf_trials.h
ccflags-y += -I$(obj)
clean-files += sf_trials.h
