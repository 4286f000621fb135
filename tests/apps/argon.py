"""Eight argon atoms on OpenMM's OpenCL platform. It prints their energy after ten steps."""

import openmm

system = openmm.System()
force = openmm.NonbondedForce()
for _ in range(8):
    system.addParticle(40)
    force.addParticle(0, 0.34, 1)
system.addForce(force)

integrator = openmm.VerletIntegrator(0.001)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions([(0.4 * x, 0.4 * y, 0.4 * z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
integrator.step(10)
print(context.getState(getEnergy=True).getPotentialEnergy())
